"""crowd-kit's Dawid-Skene for a fixed number of iterations: dawid_skene.py VOTES.npz ITERATIONS."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from crowdkit.aggregation import DawidSkene

warnings.simplefilter("ignore")
saved = np.load(sys.argv[1])
votes = pd.DataFrame({"task": saved["segment"], "worker": saved["vehicle"], "label": saved["label"]})
model = DawidSkene(n_iter=int(sys.argv[2]), tol=-np.inf)
started_s = time.process_time()
labels = model.fit_predict(votes)
seconds = time.process_time() - started_s
error = float(np.mean(labels.sort_index().to_numpy() != saved["truth"]))
print(json.dumps({"seconds": seconds, "error": error, "iterations": len(model.loss_history_)}))

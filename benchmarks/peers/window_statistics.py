"""seglearn and tsflex on a saved signal. Each gives the same six statistics, vectorised."""

import json
import sys
import timeit

import numpy as np
import pandas as pd
from seglearn import feature_functions as seg
from seglearn.transform import FeatureRep, Segment
from tsflex.features import FeatureCollection, FuncWrapper, MultipleFeatureDescriptors

signal, length, step = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])


def rms(windows, axis):
    return np.sqrt(np.mean(windows * windows, axis=axis))


series = [np.ascontiguousarray(signal.T)]
segment = Segment(width=length, step=step)
extra = {"rms": lambda windows: rms(windows, 1), "ptp": lambda windows: np.ptp(windows, axis=1)}
features = FeatureRep({"mean": seg.mean, "std": seg.std, "min": seg.minimum, "max": seg.maximum, **extra})

frame = pd.DataFrame({f"channel{index}": values for index, values in enumerate(signal)})
functions = [
    FuncWrapper(function, function.__name__, vectorized=True, axis=-1)
    for function in (np.mean, np.std, np.min, np.max, np.ptp, rms)
]
collection = FeatureCollection(MultipleFeatureDescriptors(functions, list(frame), length, step))

works = {
    "seglearn": lambda: features.fit_transform(segment.fit_transform(series, None)[0], None),
    "tsflex": lambda: collection.calculate(frame, n_jobs=0),
}
print(json.dumps({name: min(timeit.repeat(work, number=1, repeat=5)) for name, work in works.items()}))

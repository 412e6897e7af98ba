"""onnxruntime, with its default threads, on the SVM that saved examples give."""

import json
import sys
import timeit
import warnings

import numpy as np
import onnxruntime
from skl2onnx import to_onnx
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

warnings.simplefilter("ignore", FutureWarning)
saved, kernel = np.load(sys.argv[1]), sys.argv[2]
scaler = StandardScaler().fit(saved["features"])
svc = SVC(kernel=kernel, degree=2, coef0=1, gamma=1 / saved["features"].shape[1])
svc.fit(scaler.transform(saved["features"]), saved["classes"])
windows = scaler.transform(saved["windows"]).astype(np.float32)
session = onnxruntime.InferenceSession(
    to_onnx(svc, windows[:1], options={"raw_scores": True}).SerializeToString()
)


def best_s(rows, number):
    return min(timeit.repeat(lambda: session.run(None, {"X": rows}), number=number, repeat=3)) / number


print(json.dumps({"batch_s": best_s(windows, 1), "one_s": best_s(windows[:1], 500)}))

"""The inner loops against their peers, on the same random input. Each time is the best of several."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Figure, best_s, peer
from edge_infer.svm import Svm
from edge_infer.windows import window_statistics
from trainer.learners.svm import Recipe, export, fit_pipeline

CHANNELS, FEATURES, CLASSES = 6, 10, 6


def against(ours_s: float, theirs_s: float, name: str) -> str:
    return f"{theirs_s / ours_s:.1f} times {name} ({ours_s * 1e3:.1f} against {theirs_s * 1e3:.1f} ms)"


def windows(folder: Path) -> Iterator[Figure]:
    for km, length in ((5, 500), (50, 500), (50, 5000)):
        signal = np.random.default_rng(0).normal(size=(CHANNELS, km * 100_000))
        np.save(folder / "signal.npy", signal)
        step = length * 4 // 5
        name, theirs_s = min(
            peer("window_statistics.py", folder / "signal.npy", length, step).items(), key=lambda p: p[1]
        )
        ours_s = best_s(partial(window_statistics, signal, length, step), 5)
        yield Figure(
            f"Window statistics, {km} km, {length // 100} m windows",
            against(ours_s, theirs_s, name),
            "2 times",
        )


def predictions(folder: Path) -> Iterator[Figure]:
    chance = np.random.default_rng(0)
    classes = np.arange(4200) % CLASSES
    features = (
        chance.normal(size=(len(classes), FEATURES)) + 0.8 * chance.normal(size=(CLASSES, FEATURES))[classes]
    )
    for kernel in ("poly", "rbf"):
        pipeline = fit_pipeline(features, classes, Recipe(kernel, 1.0, FEATURES))
        svm, what = (
            Svm(export(pipeline, features[:1])),
            f"SVM, {kernel}, {sum(pipeline['svm'].n_support_)} vectors",
        )

        def predict(rows: np.ndarray, svm: Svm = svm) -> None:
            svm.votes(svm.decisions(rows))

        for count in (2000, 20_000):
            rows = chance.normal(size=(count, FEATURES))
            np.savez(folder / "svm.npz", features=features, classes=classes, windows=rows)
            theirs = peer("svm.py", folder / "svm.npz", kernel)
            ours_s = best_s(partial(predict, rows))
            yield Figure(
                f"{what}, {count} windows", against(ours_s, theirs["batch_s"], "onnxruntime"), "2 times"
            )
        one_s = best_s(partial(predict, rows[:1]), 500)
        yield Figure(
            f"{what}, one window",
            f"{one_s * 1e6:.0f} µs (onnxruntime {theirs['one_s'] * 1e6:.0f} µs)",
            "100 µs",
        )


def measure(folder: Path) -> Iterator[Figure]:
    yield from windows(folder)
    yield from predictions(folder)

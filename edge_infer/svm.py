"""An exported support vector machine. It gives scikit-learn's labels, with numpy alone."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np

from roadpulse.arrays import Floats, Ints
from roadpulse.errors import RoadpulseError

WORTH_THREADS_ROWS = 1000
PIECE_ROWS = 128  # fewer waste the matrix product's setting up, and more leave the processor's cache


class Svm:
    """One machine for each pair of classes, over features of which it takes its own selection.

    Arrays: `columns`, `projection` and `shift` (selection, scaling and aggregation); `intercepts`; then
    either `form`, the quadratic form that a kernel of degree 1 or 2 collapses into, or `vectors` and
    `weights` with `gamma` for the RBF kernel; `odds`, from decisions to calibrated log odds.
    Time grows with rows times support vectors; for a form it does not depend on the vectors.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        class_count = arrays["odds"].shape[1]
        self._pairs = np.array(list(combinations(range(class_count), 2))).T
        won, lost = np.eye(class_count)[self._pairs]
        self._vote_change, self._votes_if_lost = won - lost, lost.sum(axis=0)
        if "vectors" in arrays:
            # With x extended by 1 and |x|², one product gives -gamma |x - v|².
            vectors = arrays["vectors"].astype(float)
            squares = (vectors * vectors).sum(axis=1)
            self._exponent = arrays["gamma"] * np.vstack([2 * vectors.T, -squares, -np.ones(len(vectors))])

    def decisions(self, features: Floats) -> Floats:
        """For each row and pair of classes; positive favours the first of the pair."""
        arrays = self._arrays
        points = features[:, arrays["columns"]] @ arrays["projection"] + arrays["shift"]
        extended = np.ones((len(points), points.shape[1] + 2))
        extended[:, :-2] = points
        if "form" in arrays:
            sides = (extended[:, :-1] @ arrays["form"]).transpose(1, 0, 2)
            decisions: Floats = np.einsum("rpf,rf->rp", sides, extended[:, :-1]) + arrays["intercepts"]
            return decisions
        extended[:, -1] = np.einsum("rf,rf->r", points, points)
        if len(points) < WORTH_THREADS_ROWS:
            return self._radial(extended)
        with ThreadPoolExecutor(cores := os.cpu_count() or 1) as threads:
            return np.concatenate(list(threads.map(self._radial, np.array_split(extended, cores))))

    def _radial(self, extended: Floats) -> Floats:
        decisions = np.empty((len(extended), len(self._arrays["intercepts"])))
        kernels = np.empty((min(PIECE_ROWS, len(extended)), self._exponent.shape[1]))
        for first in range(0, len(extended), PIECE_ROWS):
            piece = extended[first : first + PIECE_ROWS]
            kernel = np.matmul(piece, self._exponent, out=kernels[: len(piece)])
            decisions[first : first + PIECE_ROWS] = np.exp(kernel, out=kernel) @ self._arrays["weights"]
        decisions += self._arrays["intercepts"]
        return decisions

    def votes(self, decisions: Floats) -> Ints:
        """The class that wins the most pairs; the first such on a tie."""
        return np.asarray(((decisions > 0) @ self._vote_change + self._votes_if_lost).argmax(axis=1))

    def probabilities(self, decisions: Floats) -> Floats:
        """For each row and class."""
        log_odds = decisions @ self._arrays["odds"][:-1] + self._arrays["odds"][-1]
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def self_test(self) -> None:
        decisions = self.decisions(self._arrays["test_features"])
        if not np.allclose(decisions, self._arrays["test_decisions"], rtol=1e-5, atol=1e-5):
            raise RoadpulseError("The model fails its self-test on this machine. Fit and ship it again.")

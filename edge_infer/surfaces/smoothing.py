"""Surfaces change seldom, so a cell's neighbours have a say in its class: a hidden Markov model."""

import numpy as np

from edge_infer.snippets.extractor import Settings
from roadpulse.arrays import Floats, Ints

DOUBT = 0.04  # added to each chance, so that no single cell can insist
SHORTEST_WINDOWS = 0.85  # a shorter run of cells, however sure, takes its neighbours' class
REACH_WINDOWS = 1.6


class Smoother:
    def __init__(self, settings: Settings) -> None:
        cells = settings.window_m / settings.step_m
        self.reach = round(REACH_WINDOWS * cells)  # cells that are heard on each side
        self._change = DOUBT ** (SHORTEST_WINDOWS * cells / 2)

    def judge(self, chances: Floats, rows: range) -> tuple[Ints, Floats]:
        """For those rows of consecutive cells: the class, and the evidence that `trust` is applied to."""
        reach, first, last = self.reach, rows.start, rows.stop
        padded = np.ones((len(chances) + 2 * reach, chances.shape[1]))
        padded[reach:-reach] = chances + DOUBT
        own = padded[first + reach : last + reach]
        sides = np.ones((2, *own.shape))
        for step in range(reach):
            sides[0] *= padded[first + step : last + step]
            sides[1] *= padded[first + 2 * reach - step : last + 2 * reach - step]
            sides = sides / sides.sum(axis=2, keepdims=True) + self._change
        odds = sides[0] * own * sides[1]
        choices, ranked = odds.argmax(axis=1), np.sort(odds, axis=1)
        lead = np.log(ranked[:, -1] / ranked[:, -2])
        return choices, np.column_stack([lead, np.log(own[np.arange(len(own)), choices]), np.ones(len(own))])


def confidences(evidence: Floats, trust: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-evidence @ trust)))

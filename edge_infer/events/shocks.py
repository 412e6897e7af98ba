"""Finds the moments worth classifying: peaks of vertical shaking, one for both axles."""

import numpy as np

from edge_infer.events import features
from edge_infer.resample import Grid
from edge_infer.snippets.extractor import Features, SnippetExtractor
from edge_infer.snippets.tape import RATE_HZ, UP, Snippets, known_speed_mps
from roadpulse.arrays import Bools, Floats, Ints

LEAST_SPEED_MPS = 1.0
LEAST_MPS2 = 0.15  # r.m.s. of a shock
LEAST_CONTRAST = 1.8  # its power over that of the quieter third of the six seconds before it
REACH_ROWS = (20, 47)  # a shock is the strongest within so many rows, however fast or slow the car
HALF_SPAN_S = (0.15, 0.75)
MEAN_ROWS = 75
SOFTEN = np.array([0.06, 0.12, 0.64, 0.12, 0.06])  # halves wheel hop, so that slow humps stand out too
SMOOTH = np.hanning(15)[1:-1] / 7


class Shocks(SnippetExtractor):
    """Windows centred on shocks, which lie at least the settings' step apart."""

    before, after = features.BEFORE, features.AFTER

    def pick(self, rows: Grid) -> Ints:
        power = shaking_power(rows.signals[:, UP])
        at = np.arange(self.before, len(rows) - self.after)
        at = at[(power[at] > LEAST_MPS2**2) & (power[at] > power[at - 1]) & (power[at] >= power[at + 1])]
        at = at[known_speed_mps(rows.speed_mps[at]) >= LEAST_SPEED_MPS]
        reach = self._settings.step_m / known_speed_mps(rows.speed_mps[at]) * RATE_HZ
        edges = at[:, None] + np.outer(np.clip(reach, *REACH_ROWS).astype(int), [-1, 1])
        at = at[np.maximum.reduceat(power, edges.ravel())[::2] <= power[at]]
        earlier = np.sort(power[at[:, None] - np.arange(0, 300, 12)], axis=1)
        return np.extract(power[at] > LEAST_CONTRAST * earlier[:, 8], at)

    def measure(self, snippets: Snippets) -> tuple[Features, Bools]:
        return features.measure(snippets)

    def half_span_s(self, speed_mps: Floats) -> Floats:
        return np.clip(self._settings.window_m / 2 / known_speed_mps(speed_mps), *HALF_SPAN_S)


def shaking_power(vertical_mps2: Floats) -> Floats:
    """Each value needs 8 later rows."""
    mean_mps2 = np.convolve(vertical_mps2, np.full(MEAN_ROWS, 1 / MEAN_ROWS))[: len(vertical_mps2)]
    return np.convolve(np.convolve(vertical_mps2 - mean_mps2, SOFTEN, "same") ** 2, SMOOTH, "same")

"""The road in short cells, each described by how it shakes the car once speed is allowed for."""

import numpy as np

from edge_infer.resample import Grid
from edge_infer.snippets import bands
from edge_infer.snippets.bands import BANDS, COARSE_BANDS, GROUPS, HOP
from edge_infer.snippets.extractor import Features, SnippetExtractor
from edge_infer.snippets.tape import LENGTH, RATE_HZ, UP, Snippets, known_speed_mps
from roadpulse.arrays import Bools, Floats, Ints

LEAST_SPEED_MPS = 2.0
PACE_MPS = (5.0, 10.0)  # cells are counted off at a speed within these, so each lasts about a snippet
TICKS_PER_M = 1_000_000  # whole numbers add up alike in blocks of any size
REFERENCE_MPS = 10.0
# An ISO 8608 road shakes a car with the root of its speed. The body's bounce grows more slowly, and
# the higher bands faster, since the tyre's patch smooths them less.
SPEED_EXPONENTS = np.array([0.35, 0.4, 0.5, 0.65, 0.7])
STILL_MPS2, STUCK_MPS2 = 0.035, 1e-6
SLABS_M = np.arange(3.5, 6.6, 0.25)

_TO_SLOW = bands.filter_matrix(np.exp(-((bands.FREQUENCY_HZ / 8) ** 2))).real[:, HOP // 2 :: HOP]
_MIDDLE = np.hanning(LENGTH // HOP + 2)[1:-1] ** 0.5


class Cells(SnippetExtractor):
    before, after = LENGTH // 2 - 1, LENGTH // 2
    _ticks = 0

    def pick(self, rows: Grid) -> Ints:
        speed_mps = known_speed_mps(rows.speed_mps[self.before : len(rows) - self.after])
        steps = np.clip(speed_mps, *PACE_MPS) * (speed_mps >= LEAST_SPEED_MPS) * TICKS_PER_M / RATE_HZ
        ticks = np.cumsum(np.append(self._ticks, steps.astype(np.int64)))
        self._ticks, cell = ticks[-1], round(self._settings.step_m * TICKS_PER_M)
        return np.flatnonzero(np.diff((ticks + cell // 2) // cell)) + self.before

    def half_span_s(self, speed_mps: Floats) -> Floats:
        return np.asarray(self._settings.step_m / 2 / np.clip(known_speed_mps(speed_mps), *PACE_MPS))

    def measure(self, snippets: Snippets) -> tuple[Features, Bools]:
        speed_mps = np.maximum(known_speed_mps(snippets.speed_mps), LEAST_SPEED_MPS)
        rows = np.arange(HOP // 2, LENGTH, HOP)
        weights = _MIDDLE * ((rows >= snippets.measured[:, :1]) & (rows < snippets.measured[:, 1:])) + 1e-9
        weights = (weights / weights.sum(axis=1, keepdims=True))[:, None, None]
        power = bands.band_power(snippets.signals)
        grouped = bands.grouped(power)
        # The mean of logarithms, so that one pothole does not make a surface.
        typical = np.vecdot(np.log(grouped), weights) / 2
        mean = np.vecdot(power, weights)
        level = typical - np.outer(np.log(speed_mps / REFERENCE_MPS), SPEED_EXPONENTS)[:, None]
        uneven = np.log(bands.grouped(mean)) / 2 - typical
        side = bands.sideways(mean @ bands.TO_COARSE, snippets.forward_known)
        features = (
            {"speed": np.log(speed_mps), "speed_unknown": np.isnan(snippets.speed_mps).astype(float)}
            | bands.named("{}_{}", level, GROUPS, BANDS)
            | bands.named("{}_{}_share", level - level[:, UP].mean(axis=1)[:, None, None], GROUPS, BANDS)
            | bands.named("{}_{}_uneven", uneven @ bands.TO_COARSE, GROUPS, COARSE_BANDS)
            | bands.named("{}_{}_sideways", side, GROUPS[1:], COARSE_BANDS)
            | _pattern(snippets.signals[:, UP], speed_mps)
        )
        # Four spells, each below 8 Hz, where an idling engine is not felt.
        spells_mps2 = (snippets.signals[:, UP] @ _TO_SLOW).reshape(len(snippets), 4, -1).std(axis=2)
        standing = np.isnan(snippets.speed_mps) & (spells_mps2.min(axis=1) < STILL_MPS2)
        return features, ~(standing | (spells_mps2[:, 1:3].max(axis=1) < STUCK_MPS2))


def _pattern(vertical_mps2: Floats, speed_mps: Floats) -> Features:
    """Slabs repeat, and their joints jolt one way more than the other."""
    shake = vertical_mps2 - vertical_mps2.mean(axis=1, keepdims=True)
    jerk = np.diff(shake, append=shake[:, -1:])
    curves = np.stack([shake, jerk])
    squares = curves * curves
    power = squares.mean(axis=2) + 1e-4
    skew = np.vecdot(squares, curves) / LENGTH / power**1.5
    spectra = np.fft.rfft(curves, 2 * LENGTH)
    likeness = np.fft.irfft(spectra.real**2 + spectra.imag**2) / LENGTH
    lags = np.minimum(np.rint(np.outer(RATE_HZ / speed_mps, SLABS_M)).astype(int), LENGTH * 2 // 3)
    repeats = (likeness[:, np.arange(len(lags))[:, None], lags] / (1 - lags / LENGTH)).max(axis=2) / power
    pattern = [repeats, np.arcsinh(skew), np.log(np.vecdot(squares, squares) / LENGTH / power**2 + 1)]
    return bands.named(
        "{1}_{0}", np.transpose(pattern, (2, 0, 1)), ("repeats", "skew", "peaks"), ("shake", "jerk")
    )

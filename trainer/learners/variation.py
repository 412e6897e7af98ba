"""The same road, as another car, holder or speed might have felt it."""

from dataclasses import replace

import numpy as np
from scipy import fft

from edge_infer.snippets.tape import AT_REST, RATE_HZ, Snippets

KNOTS_HZ = np.array([1.2, 3.5, 7.0, 12.0, 20.0])
FINE = 4  # points for each row, among which a stretched snippet finds its own
# Standard deviations of logarithms. The first three are scaled by `amount`.
GAIN = 0.2
PAIR_GAIN = 0.25  # of the level and the tilt channels, against the vertical
COLOUR = np.array([0.1, 0.15, 0.25, 0.3, 0.4])  # holders differ most in the high bands
PACE = 0.12
SPEED_ERROR = 0.15
# Shares of the variants.
FORWARD_UNKNOWN = 0.25
SPEED_UNKNOWN = 0.15
CUT_SHORT = 0.12  # at each end, as by a gap


def varied(snippets: Snippets, centre: int, rng: np.random.Generator, amount: float) -> Snippets:
    """One random variant of each. Time is stretched about the row `centre`."""
    count, channels, length = snippets.signals.shape
    knots = rng.normal(0, COLOUR, (count, 1, 5)) + rng.normal(0, 0.7 * COLOUR, (count, channels, 5))
    knots += rng.normal(0, GAIN, (count, 1, 1))
    knots[:, 1:] += np.repeat(rng.normal(0, PAIR_GAIN, (count, channels // 2, 1)), 2, axis=1)
    frequency_hz = np.arange(length) * RATE_HZ / (2 * length)
    between = np.array([np.interp(frequency_hz, KNOTS_HZ, row) for row in np.eye(len(KNOTS_HZ))])
    gains = np.exp((amount * knots @ between).astype(np.float32))
    fine = fft.idct(fft.dct(snippets.signals.astype(np.float32)) * gains, n=FINE * length) * FINE
    pace = np.exp(rng.normal(0, PACE, count))
    rows = FINE * (centre + np.outer(pace, np.arange(length) - centre)) + FINE / 2
    rows = np.clip(rows, 0, FINE * length - 1).astype(int)
    speed_mps = snippets.speed_mps * pace * np.exp(rng.normal(0, SPEED_ERROR, count))
    signals = np.take_along_axis(fine, rows[:, None], axis=2).astype(float)
    cuts = centre + np.rint(np.exp(rng.uniform(1.5, np.log([centre, length - centre]), (count, 2))) * [-1, 1])
    ends = np.where(rng.random((count, 2)) < CUT_SHORT, cuts, [0, length]).astype(int)
    edges = np.take_along_axis(signals, (ends - [0, 1])[:, None], axis=2) * AT_REST[:channels, None]
    signals = np.where(np.arange(length) < ends[:, :1, None], edges[..., :1], signals)
    signals = np.where(np.arange(length) >= ends[:, 1:, None], edges[..., 1:], signals)
    return replace(
        snippets,
        signals=signals,
        measured=np.clip(snippets.measured, ends[:, :1], ends[:, 1:]),
        speed_mps=np.where(rng.random(count) < SPEED_UNKNOWN, np.nan, speed_mps),
        forward_known=snippets.forward_known & (rng.random(count) > FORWARD_UNKNOWN),
    )

"""The International Roughness Index of a measured profile."""

import numpy as np
from scipy import signal
from scipy.ndimage import uniform_filter1d

from roadpulse.arrays import Floats

SPEED_MPS = 80 / 3.6
TYRE, SPRING, DAMPER, WHEEL_MASS = 653.0, 63.3, 6.0, 0.15  # each over the body's mass, in SI units
FOOTPRINT_M = 0.25
RUN_IN_M = 11.0  # the car starts out following the mean slope over this length
IRI_RANGE = (0.1, 30.0)  # of real roads, in m/km


def suspension_travel_m(height_m: Floats, step_m: float) -> Floats:
    """The golden car's total suspension travel up to each point. IRI is its slope, times 1000."""
    height_m = uniform_filter1d(height_m, max(1, round(FOOTPRINT_M / step_m)), mode="nearest")
    slopes = np.diff(height_m) / step_m
    slopes -= slopes[: round(RUN_IN_M / step_m)].mean()
    # States: the body's and the wheel's slope and its rate. The input is the road's slope.
    dynamics = np.array(
        [
            [0, 1, 0, 0],
            [-SPRING, -DAMPER, SPRING, DAMPER],
            [0, 0, 0, 1],
            np.array([SPRING, DAMPER, -SPRING - TYRE, -DAMPER]) / WHEEL_MASS,
        ]
    )
    poles, modes = np.linalg.eig(dynamics)
    drives = np.linalg.solve(modes, [0, 0, 0, TYRE / WHEEL_MASS]) * (modes[0] - modes[2])
    decays = np.exp(poles * step_m / SPEED_MPS)
    gains = drives * (decays - 1) / poles
    stroke = sum(
        signal.lfilter([gain], [1, -decay], slopes) for gain, decay in zip(gains, decays, strict=True)
    )
    return np.append(0.0, np.cumsum(np.abs(np.real(stroke))) * step_m)


def iri_m_per_km(height_m: Floats, step_m: float, starts_m: Floats, ends_m: Floats) -> Floats:
    """Of each section, by distance from the profile's first point."""
    travel_m = suspension_travel_m(height_m, step_m)
    before_m, after_m = np.interp([starts_m, ends_m], step_m * np.arange(len(travel_m)), travel_m)
    return np.asarray(1000 * (after_m - before_m) / (ends_m - starts_m))

"""Short distances on the Earth, with numpy alone."""

import numpy as np

from roadpulse.arrays import Floats

METRES_PER_DEGREE = 111_195.0
Degrees = float | Floats


def distance_m(lat_a: Degrees, lon_a: Degrees, lat_b: Degrees, lon_b: Degrees) -> Floats:
    """On a local flat map: good to 0.5% over tens of kilometres."""
    east_deg = (lon_b - lon_a + 180) % 360 - 180
    shrink = np.cos(np.radians((lat_a + lat_b) / 2))
    return np.asarray(METRES_PER_DEGREE * np.hypot(lat_b - lat_a, east_deg * shrink))

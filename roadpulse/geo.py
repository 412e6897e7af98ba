"""Short distances on the Earth, with numpy alone."""

import numpy as np
from numpy.typing import ArrayLike

from roadpulse.arrays import Floats

METRES_PER_DEGREE = 111_195.0


def distance_m(lat_a: ArrayLike, lon_a: ArrayLike, lat_b: ArrayLike, lon_b: ArrayLike) -> Floats:
    """On a local flat map: good to 0.5% over tens of kilometres."""
    east_deg = (np.subtract(lon_b, lon_a) + 180) % 360 - 180
    shrink = np.cos(np.radians(np.add(lat_a, lat_b) / 2))
    return np.asarray(METRES_PER_DEGREE * np.hypot(np.subtract(lat_b, lat_a), east_deg * shrink))

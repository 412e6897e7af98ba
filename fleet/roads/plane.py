"""A flat map in metres around one place."""

import numpy as np
import pyproj

from roadpulse.arrays import Floats


class Plane:
    """Keeps angles everywhere, and lengths to 0.2% within 500 km of the middle."""

    def __init__(self, lon_lat: Floats) -> None:
        lon, lat = np.median(lon_lat, axis=0)
        self._project = pyproj.Proj(proj="sterea", lon_0=lon, lat_0=lat, ellps="WGS84")

    def metres(self, lon_lat: Floats) -> Floats:
        east_north = np.column_stack(self._project(*np.array(lon_lat.T)))
        return np.asarray(east_north.clip(-1e9, 1e9))  # the far side of the Earth lies at infinity

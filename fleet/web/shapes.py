"""The network's shapes, for drawing."""

import zlib
from typing import NamedTuple

import numpy as np

from fleet.roads.network import NONE, Network
from fleet.web.packing import pack

WORLD_PX = 256  # at zoom 0


class Shapes(NamedTuple):
    id: str
    bounds: list[list[float]]  # south and west, north and east
    packed: bytes


def shapes_of(network: Network) -> Shapes:
    lon, lat = np.radians(network.lon_lat.T)
    points = WORLD_PX * (0.5 + np.column_stack([lon, -np.arcsinh(np.tan(lat))]) / (2 * np.pi))
    origin = points.mean(axis=0)  # single floats are exact enough only near it
    numbers = {street: number for number, street in enumerate(dict.fromkeys(network.streets))}
    rows = np.arange(len(network))
    fields = {
        "credit": network.credit,
        "streets": list(numbers),
        "origin": origin.tolist(),
        "points": (points - origin).astype(np.float32),
        "offsets": network.offsets.astype(np.uint32),
        "street": np.fromiter(map(numbers.__getitem__, network.streets), np.uint32, len(network)),
        "twin": np.select([network.opposite == NONE, network.opposite > rows], [0, 1], 2).astype(np.uint8),
    }
    name = f"{zlib.crc32(pack(fields)):08x}"
    return Shapes(name, bounds_of(network.lon_lat), pack(fields | {"id": name}))


def bounds_of(lon_lat: np.ndarray) -> list[list[float]]:
    lon, lat = lon_lat.T
    return [[float(lat.min()), float(lon.min())], [float(lat.max()), float(lon.max())]]

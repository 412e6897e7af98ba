"""A road network: one row for each directed segment."""

import io
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
import shapely
from numpy.typing import NDArray

from roadpulse.arrays import Floats, Ints
from roadpulse.formats import decode

FORMAT = 1
NONE = -1


class _Names(msgspec.Struct):
    format: int
    ids: list[str]
    streets: list[str]
    credit: str


@dataclass(frozen=True, eq=False)
class Network:
    ids: list[str]
    streets: list[str]  # empty for a road without a name
    credit: str  # what a map of it must say
    length_m: Floats
    start_node: Ints
    end_node: Ints
    opposite: Ints  # the row of the other direction, NONE on a one-way road
    lon_lat: Floats  # the points of all segments, each in its driving direction
    offsets: Ints  # segment i has the points from offsets[i] up to offsets[i + 1]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    def points(self, row: int) -> Floats:
        return self.lon_lat[self.offsets[row] : self.offsets[row + 1]]

    def heading_deg(self, row: int) -> float:
        (lon, lat), (to_lon, to_lat) = self.points(row)[[0, -1]]
        return math.degrees(math.atan2((to_lon - lon) * math.cos(math.radians(lat)), to_lat - lat)) % 360

    def lines(self) -> NDArray[np.object_]:
        return shapely.from_ragged_array(shapely.GeometryType.LINESTRING, self.lon_lat, (self.offsets,))

    def to_bytes(self) -> bytes:
        names = msgspec.json.encode(_Names(FORMAT, self.ids, self.streets, self.credit))
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, names=np.frombuffer(names, np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays = dict(np.load(io.BytesIO(data)))
        names = decode(arrays.pop("names").tobytes(), _Names, FORMAT, "The stored road network")
        return cls(names.ids, names.streets, names.credit, **arrays)


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """Gives entry i `counts[i]` children. For each child: its parent, and its number among its siblings."""
    parent = np.repeat(np.arange(len(counts)), counts)
    return parent, np.arange(len(parent)) - (np.cumsum(counts) - counts)[parent]

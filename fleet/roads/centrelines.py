"""A city's own centrelines and IDs, from a GeoPackage, Shapefile or GeoJSON in any CRS."""

import hashlib
import logging
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import pyproj
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError

from fleet.roads.cutting import BACKWARD, BOTH, FORWARD, Roads, cut
from fleet.roads.junctions import find_junctions
from fleet.roads.network import Network
from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError

# The columns that are taken when none is named, the likeliest first.
USUAL_COLUMNS = {
    "id": ("segment_id", "seg_id", "segmentid", "road_id", "link_id", "id", "osm_id", "objectid", "fid"),
    "name": ("street", "street_name", "streetname", "st_name", "road_name", "name", "fullname", "full_name"),
    "oneway": ("oneway", "one_way"),
}
ONEWAY = {
    **dict.fromkeys(("yes", "y", "true", "1", "f", "ft", "forward"), FORWARD),
    **dict.fromkeys(("-1", "t", "tf", "reverse", "backward"), BACKWARD),
    **dict.fromkeys(("", "no", "n", "false", "0", "b", "both"), BOTH),
}

log = logging.getLogger(__name__)


def read_centrelines(
    path: Path, columns: dict[str, str | None], layer: str | None, crs: str | None
) -> Network:
    """`columns` has the keys of USUAL_COLUMNS."""
    try:
        layer = _choose_layer(path, layer)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of repeated IDs
            meta, fids, shapes, values = pyogrio.raw.read(path, layer=layer, force_2d=True, return_fids=True)
            fid_column = pyogrio.read_info(path, layer=layer)["fid_column"]
    except (DataSourceError, DataLayerError, UnicodeDecodeError) as error:
        raise RoadpulseError(
            f"{path}: cannot be read as roads. Give an OpenStreetMap extract, a GeoPackage, a GeoJSON file, "
            "or a Shapefile with its .shx and .dbf. For drives, give the .jsonl from `trainer classify`."
        ) from error
    fields = ({fid_column: fids} if fid_column else {}) | dict(zip(meta["fields"], values, strict=True))
    ids, streets, oneway = (_texts(path, fields, role, columns[role], len(fids)) for role in USUAL_COLUMNS)

    lines, feature = shapely.get_parts(shapely.from_wkb(shapes, on_invalid="ignore"), return_index=True)
    usable = (shapely.get_type_id(lines) == shapely.GeometryType.LINESTRING) & (shapely.length(lines) > 0)
    if not usable.any():
        raise RoadpulseError(f"{path}: holds no lines. Give the roads' centrelines, not their outlines.")
    lines, rows = lines[usable], feature[usable].tolist()
    if lost := sorted(set(range(len(fids))).difference(rows)):
        named = ", ".join(ids[row] or f"number {row + 1}" for row in lost[:5])
        log.warning("%s: left out %d feature(s) with no readable line, such as %s.", path, len(lost), named)
    lon_lat = _to_wgs84(path, shapely.get_coordinates(lines), crs or meta["crs"])
    offsets = np.append(0, np.cumsum(shapely.get_num_coordinates(lines)))
    names = _names([ids[row] for row in rows], lon_lat, offsets)
    directions = np.array([_direction(path, oneway[row]) for row in rows])
    roads = Roads(names, [streets[row] for row in rows], directions, lon_lat, offsets)
    return cut(roads, find_junctions(roads), credit="")


def _choose_layer(path: Path, layer: str | None) -> str:
    layers = {name: shape for name, shape in pyogrio.list_layers(path) if shape}
    likely = [name for name, shape in layers.items() if "LineString" in shape] or list(layers)
    if layer in layers:
        return str(layer)
    if layer is None and len(likely) == 1:
        return str(likely[0])
    if not layers:
        raise RoadpulseError(
            f"{path}: holds no lines. Give the roads' centrelines, or the .jsonl from `trainer classify`."
        )
    raise RoadpulseError(f"{path}: has the layers {', '.join(layers)}. Choose the roads with --layer.")


def _texts(path: Path, fields: dict[str, NDArray[Any]], role: str, named: str | None, rows: int) -> list[str]:
    by_name = {name.lower(): values for name, values in fields.items()}
    if named and named.lower() not in by_name:
        raise RoadpulseError(f"{path}: has no column {named!r}. Choose one of: {', '.join(fields)}.")
    for name in [named.lower()] if named else USUAL_COLUMNS[role]:
        if name in by_name:
            return [_text(value) for value in by_name[name].tolist()]
    return [""] * rows


def _text(value: object) -> str:
    """A column of whole numbers with an empty cell is read as floats."""
    if isinstance(value, float):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return "" if value is None else " ".join(str(value).split())


def _direction(path: Path, value: str) -> int:
    if value.lower() not in ONEWAY:
        raise RoadpulseError(
            f"{path}: {value!r} is no one-way direction. Use yes, no, or -1 for against the line."
        )
    return ONEWAY[value.lower()]


def _to_wgs84(path: Path, points: Floats, crs: str | None) -> Floats:
    cure = "Give the right one with --crs, such as --crs EPSG:25832."
    if crs is None:
        raise RoadpulseError(f"{path}: names no coordinate system (a Shapefile has it in the .prj). {cure}")
    try:
        transformer = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise RoadpulseError(f"{path}: the coordinate system {crs[:40]!r} is unknown. {cure}") from error
    lon_lat = np.column_stack(transformer.transform(*np.array(points.T)))
    if not (np.abs(lon_lat) <= (180, 90)).all():
        raise RoadpulseError(f"{path}: its coordinates do not fit the coordinate system {crs[:40]}. {cure}")
    return lon_lat


def _names(ids: list[str], lon_lat: Floats, offsets: np.ndarray) -> list[str]:
    """A line with no ID of its own is told apart by where it lies, not by its place in the file."""
    uses, taken, names = Counter(ids), Counter[str](), []
    for name, first, last in zip(ids, offsets[:-1].tolist(), offsets[1:].tolist(), strict=True):
        if not name or uses[name] > 1:
            marks = (lon_lat[[first, (first + last) // 2, last - 1]] * 1e5).round().astype("<i4")
            name += "~" + hashlib.sha256(marks.tobytes()).hexdigest()[:10]
        taken[name] += 1
        names.append(name if taken[name] == 1 else f"{name}.{taken[name]}")
    return names

"""Tables with a geometry, written for GIS programs and spreadsheets."""

import codecs
import csv
import html
import io
import math
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import shapely

from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.maps.colours import GREY
from roadpulse.spreadsheets import as_text

SHAPEFILE_NAME_LENGTH = 10


class Layer(NamedTuple):
    """Shapely geometries of one type, as longitude and latitude, None where unknown.

    Each column has a value for each, None or NaN where unknown. In KML, `label` names and `colour` paints.
    """

    geometries: Any
    columns: Mapping[str, Any]


Layers = Mapping[str, Layer]


def write_layers(path: Path, layers: Layers, for_excel: bool = True) -> list[Path]:
    """By the extension. Gives the files written: a Shapefile holds one layer, so the others go beside it.

    Excel garbles a CSV's accented names unless it starts with a byte order mark, which trips some programs.
    """
    if path.suffix.lower() not in WRITERS:
        raise RoadpulseError(f"{path}: no such export. End the name in one of {' '.join(WRITERS)}.")
    mark = codecs.BOM_UTF8 if for_excel and path.suffix.lower() == ".csv" else b""
    with tempfile.TemporaryDirectory() as folder:
        WRITERS[path.suffix.lower()](Path(folder) / path.name, layers)
        drafts = sorted(Path(folder).iterdir())
        for draft in drafts:
            replace_file(path.with_name(draft.name), mark + draft.read_bytes())
    return [path.with_name(draft.name) for draft in drafts]


def _plain(values: Any) -> list[Any]:
    listed = values.tolist() if isinstance(values, np.ndarray) else list(values)
    return [None if isinstance(value, float) and math.isnan(value) else value for value in listed]


def _rows(layer: Layer) -> Iterator[dict[str, Any]]:
    columns = map(_plain, layer.columns.values())
    return (dict(zip(layer.columns, row, strict=True)) for row in zip(*columns, strict=True))


def _shapes(layer: Layer) -> Any:
    return np.asarray(layer.geometries, dtype=object)


def _write_geojson(path: Path, layers: Layers) -> None:
    features = [
        {"type": "Feature", "geometry": shape and msgspec.Raw(shape), "properties": {"layer": name, **row}}
        for name, layer in layers.items()
        for shape, row in zip(shapely.to_geojson(_shapes(layer)), _rows(layer), strict=True)
    ]
    path.write_bytes(msgspec.json.encode({"type": "FeatureCollection", "features": features}))


def _write_csv(path: Path, layers: Layers) -> None:
    text = io.StringIO()
    headings = dict.fromkeys(heading for layer in layers.values() for heading in layer.columns)
    writer = csv.DictWriter(text, ["layer", *headings, "WKT"])
    writer.writeheader()
    for name, layer in layers.items():
        for shape, row in zip(shapely.to_wkt(_shapes(layer), 7), _rows(layer), strict=True):
            cells = {key: as_text(value) if isinstance(value, str) else value for key, value in row.items()}
            writer.writerow({"layer": name, **cells, "WKT": shape})
    path.write_text(text.getvalue(), encoding="utf-8", newline="")


def _write_kml(path: Path, layers: Layers) -> None:
    """Piece by piece, since a city's tree of elements would take gigabytes."""
    colours = {colour or GREY for layer in layers.values() for colour in layer.columns.get("colour", ())}
    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2"><Document>'
        )
        for colour in sorted(colours | {GREY}):
            paint = f"<color>ff{colour[5:7]}{colour[3:5]}{colour[1:3]}</color>"
            file.write(f'<Style id="c{colour[1:]}"><IconStyle>{paint}</IconStyle>')
            file.write(f"<LineStyle>{paint}<width>4</width></LineStyle></Style>\n")
        for name, layer in layers.items():
            file.write(f"<Folder><name>{_xml_text(name)}</name>\n")
            rows = zip(shapely.to_wkt(_shapes(layer), 7), _rows(layer), strict=True)
            file.writelines(_placemark(name, wkt, row) for wkt, row in rows)
            file.write("</Folder>\n")
        file.write("</Document></kml>\n")


def _placemark(layer_name: str, wkt: str | None, row: dict[str, Any]) -> str:
    head = f"<name>{_xml_text(row.get('label') or layer_name)}</name>"
    head += f"<styleUrl>#c{(row.pop('colour', None) or GREY)[1:]}</styleUrl>"
    fields = "".join(
        f'<Data name="{_xml_text(key)}"><value>{_xml_text(str(value))}</value></Data>'
        for key, value in row.items()
        if value is not None
    )
    shape = ""
    if wkt:
        tag = "Point" if wkt.startswith("POINT") else "LineString"
        points = wkt[wkt.index("(") + 1 : -1].replace(" ", ",").replace(",,", " ")
        shape = f"<{tag}><coordinates>{points}</coordinates></{tag}>"
    return f"<Placemark>{head}<ExtendedData>{fields}</ExtendedData>{shape}</Placemark>\n"


@lru_cache(maxsize=4096)
def _xml_text(text: str) -> str:
    return html.escape("".join(filter(str.isprintable, text)))


def _write_geopackage(path: Path, layers: Layers) -> None:
    for name, layer in layers.items():
        _write_with_gdal(path, name, layer, list(layer.columns), "GPKG")


def _write_shapefiles(path: Path, layers: Layers) -> None:
    fullest_first = sorted(layers.items(), key=lambda item: not len(item[1].geometries))
    for index, (name, layer) in enumerate(fullest_first):
        fields = [heading[:SHAPEFILE_NAME_LENGTH] for heading in layer.columns]
        fields = [
            f"{field[:-2]}{at:02d}" if field in fields[:at] else field for at, field in enumerate(fields)
        ]
        target = path.with_stem(f"{path.stem}-{name}") if index else path
        _write_with_gdal(target, name, layer, fields, "ESRI Shapefile")


def _write_with_gdal(path: Path, name: str, layer: Layer, fields: Sequence[str], driver: str) -> None:
    from pyogrio.raw import write  # slow to load

    def column(values: list[Any]) -> np.ndarray:
        texts = any(isinstance(value, str) for value in values)
        return np.array(values, dtype=object if texts else float if None in values else None)

    shapes = _shapes(layer)
    write(
        path,
        shapely.to_wkb(shapes),
        [column(_plain(values)) for values in layer.columns.values()],
        fields,
        layer=name,
        driver=driver,
        geometry_type=next((shape.geom_type for shape in shapes if shape is not None), "Point"),
        crs="EPSG:4326",
        encoding="UTF-8",
    )


WRITERS: dict[str, Callable[[Path, Layers], None]] = {
    ".csv": _write_csv,
    ".geojson": _write_geojson,
    ".gpkg": _write_geopackage,
    ".kml": _write_kml,
    ".shp": _write_shapefiles,
}

"""Segments, defects and streets for GIS programs and spreadsheets, and verdicts as labels to train on.

The layers name no vehicle or drive, give no time of day, and are not in the order of driving.
"""

import datetime
import math
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from fleet import queries
from fleet.defects import Defect
from fleet.defects.judging import HOUR_S
from fleet.fusion.votes import DAY_S
from fleet.handle import Fleet
from fleet.queries.days import past_day_end
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import SUFFIX, write_labels
from roadpulse.maps.colours import GREY, colour_of, colours_of
from roadpulse.maps.layers import Layer, write_layers

DIRECTIONS = ("northbound", "eastbound", "southbound", "westbound")
DEFECT_COLUMNS = (
    *("id", "label", "state", "urgent", "age_h", "street", "direction", "segment", "lat", "lon", "severity"),
    *("hits", "passes", "vehicles", "first_seen", "last_seen", "starter", "score", "reasons"),
)
EPOCH = datetime.date(1970, 1, 1)


def iso_day(utc: float) -> str | None:
    return None if math.isnan(utc) else str(EPOCH + datetime.timedelta(days=utc // DAY_S))


def end_of_day_s(date: datetime.date) -> float | None:
    """None, which stands for now, if the day is not over."""
    return past_day_end((date - EPOCH).days * DAY_S)


def direction_of(heading_deg: float | None) -> str | None:
    return None if heading_deg is None else DIRECTIONS[round(heading_deg / 90) % 4]


def describe(defect: Defect, now_s: float) -> dict[str, Any]:
    """What may be shown of a defect. `age_h` is the time since an urgent one was confirmed."""
    since_s = defect.confirmed_utc if defect.urgent else None
    derived = {
        "age_h": None if since_s is None else max(0, int((now_s - since_s) // HOUR_S)),
        "direction": direction_of(defect.heading_deg),
        "lat": round(defect.lat, 6),
        "lon": round(defect.lon, 6),
        "severity": None if defect.severity is None else round(defect.severity, 2),
        "first_seen": iso_day(defect.first_utc),
        "last_seen": iso_day(defect.last_utc),
        "reasons": " × ".join(defect.reasons),
    }
    return {name: derived[name] if name in derived else getattr(defect, name) for name in DEFECT_COLUMNS}


def export(fleet: Fleet, path: Path, layer: str | None, at_s: float | None) -> list[Path]:
    """The files written. With no `layer`: the defects, and the segments if there is a network."""
    makers = {"segments": _segments, "defects": _defects, "streets": _streets}
    has_network = queries.network(fleet) is not None
    if layer in ("segments", "streets") and not has_network:
        raise RoadpulseError(
            f"There are no {layer} yet. Import a road network with `road-fleet import FILE`."
        )
    if layer == "streets" and path.suffix.lower() != ".csv":
        raise RoadpulseError(f"{path}: the streets are a table, with no shapes. End the name in .csv.")
    names = [layer] if layer else ["segments", "defects"] if has_network else ["defects"]
    return write_layers(path, {name: makers[name](fleet, at_s) for name in names})


def _segments(fleet: Fleet, at_s: float | None) -> Layer:
    network, now = queries.network(fleet), queries.conditions(fleet, at_s)
    assert network is not None
    colours = colours_of(now.classes)
    days, day = np.unique(now.last_utc, return_inverse=True)
    columns = {
        "id": network.ids,
        "street": network.streets,
        "length_m": network.length_m.round(1),
        "status": np.select([np.isnan(now.last_utc), now.stale], ["never driven", "stale"], "current"),
        "label": np.array([*now.classes, None])[now.label],
        "confidence": np.where(now.label >= 0, now.confidence.astype(float).round(3), np.nan),
        "event": np.array([*now.event_classes, None])[now.event],
        "roughness": now.roughness.astype(float).round(2),
        "passes": now.passes,
        "last_pass": np.array([iso_day(utc) for utc in days.tolist()])[day],
        "colour": np.array([*(colours[name] for name in now.classes), GREY])[
            np.where(now.stale, -1, now.label)
        ],
    }
    return Layer(network.lines(), columns)


def _defects(fleet: Fleet, at_s: float | None) -> Layer:
    defects = queries.defects(fleet, at_s)
    rows = [describe(defect, at_s or time.time()) for defect in defects]
    columns = {
        "rank": range(1, len(rows) + 1),
        **{name: [row[name] for row in rows] for name in DEFECT_COLUMNS},
    }
    columns["colour"] = [colour_of(defect.label) for defect in defects]
    return Layer(shapely.points(np.column_stack([columns["lon"], columns["lat"]])), columns)


def _streets(fleet: Fleet, at_s: float | None) -> Layer:
    table = dict(sorted(queries.street_kilometres(fleet, at_s).items()))
    columns: dict[str, list[Any]] = {"street": list(table)}
    for name in sorted({name for kms in table.values() for name in kms}):
        columns[f"km {name}"] = [round(kms.get(name, 0.0), 3) for kms in table.values()]
    return Layer([None] * len(table), columns)


def export_labels(fleet: Fleet, folder: Path) -> tuple[int, list[str]]:
    """A label file for each drive that met a defect with a verdict, beside a copy of the drive.

    Gives the number of drives, and the ids of those that were never uploaded.
    """
    if folder.exists() and any(folder.iterdir()):
        raise RoadpulseError(f"{folder}: is not empty, and labels there could be lost. Give a new folder.")
    labels = queries.labels_from_verdicts(fleet)
    if not labels:
        raise RoadpulseError("No defect has a verdict yet. Give some in the web map's repair list.")
    folder.mkdir(parents=True, exist_ok=True)
    for drive, spans in labels.items():
        write_labels(folder / f"{drive}{SUFFIX}", spans)
        if uploaded := next(fleet.folder.drives.glob(f"*/{drive}"), None):
            shutil.copytree(uploaded, folder / drive)
    return len(labels), [drive for drive in labels if not (folder / drive).exists()]

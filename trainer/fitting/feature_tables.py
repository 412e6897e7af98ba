"""Feature tables out and in: one CSV row for each labelled window."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from edge_infer.motion import Sensors
from roadpulse.errors import RoadpulseError
from roadpulse.files import replacing
from roadpulse.spreadsheets import as_text, from_text
from roadpulse.tables import Table, read_table
from trainer.fitting.gather import LABELLED_KINDS, Gathered, Material, Source, idle_drops, is_narrowed
from trainer.fitting.learner import Examples, learner_class
from trainer.fitting.options import Options
from trainer.fitting.recording import Track

FORMAT = 1
PLACE = ("utc", "lat", "lon", "speed")
COLUMNS = (
    "kind",
    "drive",
    "drive_id",
    "start",
    "end",
    *PLACE,
    "label",
    "augmented",
    "rate_hz",
    "gyro",
    "recipe",
)
SHAPING = ("preset", "surface_window_m", "event_window_m", "overlap", "resample_per_m")
RATE_TOLERANCE = 0.1


def _recipe(options: Options) -> str:
    """What shaped the windows. Features of another recipe have the same names but other meanings."""
    chosen = (f"{name}={getattr(options, name)}" for name in SHAPING if getattr(options, name) is not None)
    return " ".join([f"format={FORMAT}", *chosen])


def _headings(material: Material) -> list[str]:
    return [f"{material.kind}:{name}" for name in material.learner.names]


def write_feature_table(path: Path, materials: Iterable[Material], options: Options) -> None:
    tables = []
    for material in materials:
        for source in (source for source in material.sources if len(source.examples)):
            name, track, examples = source.name, source.track, source.examples
            at = track[track.rows_at((examples.start_s + examples.end_s) / 2)]
            values = (
                *(material.kind, as_text(name), source.drive_id, examples.start_s, examples.end_s),
                *(examples.start_s + at.utc_s - at.time_s, at.lat, at.lon, at.speed_mps),
                *([as_text(label) for label in examples.labels], examples.augmented.astype(int)),
                *(material.sensors.rate_hz, int(material.sensors.has_gyro), _recipe(options)),
                *examples.features.T,
            )
            tables.append(pl.DataFrame(dict(zip((*COLUMNS, *_headings(material)), values, strict=True))))
    if tables:
        with replacing(path) as file:
            pl.concat(tables, how="diagonal").fill_nan(None).write_csv(file)


def read_feature_table(path: Path, options: Options, gathered: Gathered) -> None:
    """Adds its windows to what was gathered."""
    if is_narrowed(options):
        raise RoadpulseError(
            f"{path}: a table cannot be cut by vehicle, time or area. Choose when you write it."
        )
    table = read_table(path, required=COLUMNS)
    if not len(table):
        raise RoadpulseError(f"{path}: it has no rows. Write it again with --features-out.")
    if (others := table.text("recipe") != _recipe(options)).any():
        row = others.arg_true()[0]
        raise table.error(row, f"it was written with {table.text('recipe')[row]}. Fit with those options")
    kinds = table.labels("kind", LABELLED_KINDS)
    if (unknown := ~kinds.is_in(LABELLED_KINDS)).any():
        raise table.error(
            unknown.arg_true()[0], f"the kind is none of {', '.join(LABELLED_KINDS)}. Correct it"
        )
    labels = pl.Series("label", map(from_text, table.labels()))
    gathered.notes += idle_drops(options.drop, set(labels), f"The rows of {path.name}")
    digest = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    for drive_id, name in dict(zip(table.text("drive_id"), table.text("drive"), strict=True)).items():
        gathered.inputs.append({"name": from_text(name), "drive": drive_id, "table": digest})
    for kind in LABELLED_KINDS:
        rows = kinds == kind
        if not rows.any():
            continue
        first = rows.arg_true()[0]
        sensors = Sensors(float(table.numbers("rate_hz")[first]), bool(table.numbers("gyro")[first]))
        learner = learner_class(options.preset, kind)(kind, options, sensors)
        material = gathered.materials.setdefault(kind, Material(kind, sensors, learner))
        if (
            learner.names != material.learner.names
            or abs(sensors.rate_hz / material.sensors.rate_hz - 1) > RATE_TOLERANCE
        ):
            raise RoadpulseError(
                f"{path}: its sensors differ from those of the other inputs. Fit them apart."
            )
        wide = read_table(path, required=[*COLUMNS, *_headings(material)])
        for cells in wide.cells.with_columns(labels).filter(rows).partition_by("drive_id"):
            _add_drive(material, replace(wide, cells=cells), options)


def _add_drive(material: Material, table: Table, options: Options) -> None:
    name, drive_id = from_text(table.text("drive")[0]), table.text("drive_id")[0]
    if any(source.drive_id == drive_id for source in material.sources):
        raise table.error(
            0, f"another input holds {name} too, so it would count twice. Give only one of them"
        )
    start_s, end_s = table.numbers("start"), table.numbers("end")
    labels = table.text("label").to_numpy()
    features = np.column_stack([table.numbers(heading) for heading in _headings(material)])
    examples = replace(
        Examples.of(start_s, end_s, labels, features), augmented=table.numbers("augmented") > 0
    )
    middle_s, rows = np.unique((start_s + end_s) / 2, return_index=True)
    lat, lon, speed_mps = (table.numbers(heading, allow_empty=True)[rows] for heading in PLACE[1:])
    track = Track(
        middle_s, middle_s + (table.numbers("utc") - start_s)[rows], lat, lon, speed_mps, 0 * middle_s
    )
    material.sources.append(Source(name, drive_id, track, examples[~np.isin(labels, options.drop)]))

"""Fusing a file of votes into a file of classes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from fleet.fusion import paper
from fleet.fusion.adaptive import fuse
from fleet.fusion.votes import Confusion, Fused, Votes
from roadpulse.arrays import Ints
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.spreadsheets import as_text
from roadpulse.tables import read_matrix, read_table

COLUMNS = ("segment", "vehicle", "time", "label")
ALIASES = {"segment_id": "segment", "vehicle_id": "vehicle", "timestamp": "time", "class": "label"}
MOST_CLASSES = 100
MOST_MATRIX_CELLS = 20_000_000
LATEST_S = 1e11


class Summary(NamedTuple):
    votes: int
    segments: int
    broken: list[str]


def fuse_file(
    votes_file: Path, out: Path, method: str, matrix_file: Path | None, forgetting: float, adjust: bool
) -> Summary:
    if out.exists() and any(out.samefile(given) for given in (votes_file, matrix_file) if given):
        raise RoadpulseError(f"{out}: is also an input, and would be lost. Give another --out.")
    confusion = read_confusion(matrix_file) if matrix_file else None
    votes, segments = read_votes(votes_file, confusion.classes if confusion else [])
    if method == "adaptive":
        fused, beliefs = fuse(votes, dict.fromkeys(votes.vehicles, confusion) if confusion else {})
        broken = beliefs.broken
    else:
        counts = np.array(confusion.counts) if confusion else np.eye(len(votes.classes))
        matrices = np.tile(counts / counts.sum(axis=1, keepdims=True), (len(votes.vehicles), 1, 1))
        broken = []
        if adjust:
            matrices, broken = paper.adjust_for_broken_sensors(votes, matrices)
        fused = paper.vote(votes, method, matrices, forgetting)
    _write(out, fused, segments)
    return Summary(len(votes), len(fused), broken)


def read_confusion(path: Path) -> Confusion:
    rows, columns, values = read_matrix(path)
    if odd := [name for name in (*rows, *columns) if rows.count(name) != 1 or name not in columns]:
        raise RoadpulseError(
            f"{path}: {odd[0]!r} does not have one row and one column. Give each class both."
        )
    for name, row in zip(rows, values, strict=True):
        if row.min() < 0 or not 0 < row.sum() < np.inf:
            raise RoadpulseError(f"{path}: the row {name!r} is all zero or negative. Give counts or shares.")
    classes = sorted(rows)
    order = np.ix_([rows.index(name) for name in classes], [columns.index(name) for name in classes])
    return Confusion(classes, values[order].tolist())


def read_votes(path: Path, known_classes: list[str]) -> tuple[Votes, pl.Series]:
    """The votes and the segments' names. Labels must be among `known_classes`, if there are any."""
    table = read_table(path, COLUMNS, aliases=ALIASES)
    if not len(table):
        raise RoadpulseError(f"{path}: holds no votes. Add rows of {','.join(COLUMNS)}.")
    labels, time_s = table.labels(known=known_classes), table.times_s("time")
    classes = known_classes or labels.unique().sort().to_list()
    if len(unknown := (~labels.is_in(classes)).arg_true()):
        raise table.error(
            unknown[0], f"the matrix has no class {labels[unknown[0]]!r}. Use {', '.join(classes)}"
        )
    if len(absurd := np.flatnonzero(np.abs(time_s) > LATEST_S)):
        raise table.error(absurd[0], "the time is thousands of years away. Give Unix seconds")
    segments, vehicles = table.text("segment"), table.text("vehicle")
    segment_names, vehicle_names = segments.unique().sort(), vehicles.unique().sort().to_list()
    if len(classes) > MOST_CLASSES or len(vehicle_names) * len(classes) ** 2 > MOST_MATRIX_CELLS:
        raise RoadpulseError(
            f"{path}: {len(classes):,} classes from {len(vehicle_names):,} vehicles are too many. "
            "Check that the columns are headed rightly."
        )
    codes = _codes(segments, segment_names), _codes(vehicles, vehicle_names), time_s, _codes(labels, classes)
    return Votes(*codes, vehicle_names, classes), segment_names


def _codes(cells: pl.Series, names: pl.Series | list[str]) -> Ints:
    return cells.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)


def _as_text(names: pl.Series) -> pl.Series:
    return names.replace({name: as_text(name) for name in names.filter(names.str.contains(r"^\W"))})


def _write(path: Path, fused: Fused, segments: pl.Series) -> None:
    columns = {
        "segment": _as_text(segments).gather(fused.segment),
        "label": _as_text(pl.Series(fused.classes)).gather(fused.label),
        "confidence": fused.confidence,
    }
    replace_file(path, pl.DataFrame(columns).write_csv(float_precision=4).encode())

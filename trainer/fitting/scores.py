"""The figures of one kind, counted from its cases."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from roadpulse.arrays import Ints
from roadpulse.findings import Kind
from roadpulse.labels import DEFAULT_LABELS, NOTHING

SPEED_EDGES_KMH = (0, 20, 40, 60, 90, 330)
CONFIDENCE_EDGES = (0, 0.5, 0.7, 0.9, 1.001)


class ClassScore(NamedTuple):
    label: str
    labelled: int
    precision: float | None
    recall: float | None


class Tally(NamedTuple):
    """Of events or manoeuvres. Clean road plays no part."""

    correct: int
    wrong: int
    false: int
    missed: int

    @property
    def f1(self) -> float | None:
        return _share(2 * self.correct, 2 * self.correct + 2 * self.wrong + self.false + self.missed)


@dataclass(frozen=True, eq=False)
class Scores:
    """`cases` has drive, fold, start, end, true, predicted, confidence, lat, lon and speed."""

    kind: Kind
    protocol: str  # how the cases were kept from training
    cases: pl.DataFrame

    @cached_property
    def classes(self) -> list[str]:
        seen = {*self.cases["true"], *self.cases["predicted"]}
        return [name for name in DEFAULT_LABELS[self.kind] if name in seen] + sorted(
            seen - set(DEFAULT_LABELS[self.kind])
        )

    def confusion(self, classes: list[str] | None = None) -> Ints:
        """Counts, with the true class by row."""
        classes = classes or self.classes
        counts = {(a, b): n for a, b, n in self.cases.group_by("true", "predicted").len().iter_rows()}
        cells = [counts.get((true, predicted), 0) for true in classes for predicted in classes]
        return np.array(cells, dtype=int).reshape(len(classes), len(classes))

    @property
    def per_class(self) -> list[ClassScore]:
        matrix = self.confusion()
        rows = zip(self.classes, matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0), strict=True)
        return [
            ClassScore(name, int(n), _share(hits, found), _share(hits, n)) for name, hits, n, found in rows
        ]

    @property
    def tally(self) -> Tally | None:
        if self.kind not in NOTHING:
            return None
        real, found = (self.cases[column] != NOTHING[self.kind] for column in ("true", "predicted"))
        same = self.cases["true"] == self.cases["predicted"]
        return Tally(
            *(int(rows.sum()) for rows in (real & same, real & found & ~same, ~real & found, real & ~found))
        )

    @property
    def measure(self) -> str:
        return "F1" if self.kind in NOTHING else "accuracy"

    @property
    def value(self) -> float | None:
        """The headline figure, in that measure."""
        return self.tally.f1 if self.tally else _share(int(self.confusion().trace()), len(self.cases))

    @property
    def errors(self) -> pl.DataFrame:
        return self.cases.filter(pl.col("true") != pl.col("predicted"))

    def per_speed(self) -> dict[str, "Scores"]:
        bands = {
            f"{low} to {high} km/h" if high < SPEED_EDGES_KMH[-1] else f"over {low} km/h": self.cases.filter(
                (pl.col("speed") * 3.6).is_between(low, high, closed="left")
            )
            for low, high in pairwise(SPEED_EDGES_KMH)
        }
        return {name: Scores(self.kind, self.protocol, cases) for name, cases in bands.items() if len(cases)}

    def reliability(self) -> list[tuple[int, float, float]]:
        """For each band of confidence: the count, the mean confidence, and the share that was right."""
        bands = (
            self.cases.filter(pl.col("confidence").is_between(low, high, closed="left"))
            for low, high in pairwise(CONFIDENCE_EDGES)
        )
        means = (pl.len(), pl.col("confidence").mean(), (pl.col("true") == pl.col("predicted")).mean())
        return [band.select(means).row(0) for band in bands if len(band)]


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None

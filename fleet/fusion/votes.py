"""What goes into fusion and what comes out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from roadpulse.arrays import Bools, Columns, Floats, Ints

DAY_S = 86_400.0
WEEK_S = 7 * DAY_S


@dataclass(frozen=True, eq=False)
class Votes(Columns):
    segment: Ints  # any numbers from 0 up
    vehicle: Ints  # a place in `vehicles`
    time_s: Floats
    label: Ints  # a place in `classes`
    vehicles: Sequence[str]
    classes: Sequence[str]

    def knowing(self, classes: Iterable[str]) -> Self:
        """The same votes, with further classes that nobody may have voted for."""
        return replace(self, classes=list(dict.fromkeys([*self.classes, *classes])))


class Confusion(NamedTuple):
    """The true class by row, the predicted one by column. Counts, shares or percentages."""

    classes: list[str]
    counts: Sequence[Sequence[float]]


@dataclass(frozen=True, eq=False)
class Fused(Columns):
    """One row for each segment with a vote, in rising order."""

    segment: Ints
    label: Ints  # a place in `classes`
    confidence: Floats
    classes: Sequence[str]

    @property
    def labels(self) -> list[str]:
        return [self.classes[label] for label in self.label.tolist()]

    @classmethod
    def from_scores(cls, segment: Ints, scores: Floats, classes: Sequence[str]) -> Self:
        """`scores` has a row for each class. Ties are split evenly, and the same way each time."""
        tied = winners(scores)
        draw = (segment.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
        draw = (draw * draw >> np.uint64(12)).astype(np.intp)
        label = (tied.cumsum(axis=0) > draw % tied.sum(axis=0)).argmax(axis=0)
        return cls(segment, label, scores.max(axis=0) / scores.sum(axis=0), classes)


def winners(scores: Floats) -> Bools:
    return np.asarray(scores >= scores.max(axis=0) * (1 - 1e-9))


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The keys that occur, rising, and each key's place among them. Needs no sort where keys are dense."""
    if not len(keys) or keys.max() > 10 * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(keys.max() + 1, dtype=bool)
    occurs[keys] = True
    found = np.flatnonzero(occurs)
    if len(found) == len(occurs):
        return found, keys
    places = np.empty(len(occurs), np.int32)
    places[found] = np.arange(len(found))
    return found, places[keys].astype(np.intp)


def latest(group: Ints, values: Floats) -> Floats:
    """The highest value of each group."""
    highest = np.full(group.max(initial=-1) + 1, -np.inf)
    np.maximum.at(highest, group, values)
    return highest

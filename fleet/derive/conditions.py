"""The condition of every segment, fused from readings with what has been learnt."""

from dataclasses import dataclass, replace

import numpy as np

from fleet.derive.learning import Learnt, trusted_roughness
from fleet.derive.ledger import Readings, VotedKind
from fleet.fusion import Beliefs, Fused, apply
from fleet.fusion.votes import DAY_S
from fleet.roads.network import NONE
from fleet.roughness import level
from roadpulse.arrays import Bools, Floats, Ints

STALE_S = 90 * DAY_S
READINGS_AT_ONCE = 1_000_000  # bounds the memory that fusing takes


@dataclass(frozen=True, eq=False)
class Conditions:
    """One row for each row of the network. What is not known is NONE or NaN."""

    classes: list[str]
    label: Ints  # a place in `classes`
    confidence: Floats
    event_classes: list[str]
    event: Ints
    roughness: Floats  # m/km on the fleet's one scale
    passes: Ints
    last_utc: Floats  # the start of the day
    stale: Bools

    @classmethod
    def unknown(cls, count: int) -> "Conditions":
        none, nan = np.full(count, NONE), np.full(count, np.nan)
        return cls([], none, nan, [], none, nan, np.zeros(count, np.intp), nan, np.zeros(count, bool))


def fused_anew(old: Conditions, rows: Bools, readings: Readings, learnt: Learnt, at_s: float) -> Conditions:
    """`old` with the given rows fused again."""
    blank = vars(Conditions.unknown(len(rows)))
    new = replace(
        old,
        **{
            name: np.where(rows, blank[name], value) if isinstance(value, np.ndarray) else list(value)  # type: ignore[arg-type]
            for name, value in vars(old).items()
        },
    )
    readings = readings if rows.all() else readings[rows[readings.segment]]
    counts = np.bincount(readings.segment, minlength=len(rows))
    new.passes[rows] = counts[rows]
    share = (counts.cumsum() // READINGS_AT_ONCE).astype(np.int16)[readings.segment]
    for number in range(share.max(initial=-1) + 1):
        _fill(new, readings[np.flatnonzero(share == number)], learnt, at_s)
    new.stale[:] = new.last_utc < at_s - STALE_S
    return new


def fuse_kind(readings: Readings, kind: VotedKind, learnt: Learnt, at_s: float) -> Fused:
    """A road that only a broken vehicle has driven stays unclassified, whatever class is commonest."""
    votes = readings.without(learnt.broken).votes(kind)
    return apply(votes, learnt.beliefs.get(kind, Beliefs()), learnt.starting.get(kind, {}), at_s)


def levelled(readings: Readings, learnt: Learnt) -> tuple[Ints, Floats]:
    rough = trusted_roughness(readings, learnt.broken)
    scales = np.array([learnt.roughness_scales.get(name, 1.0) for name in rough.vehicles])
    whose = rough.segment.astype(np.intp), rough.vehicle.astype(np.intp)
    return level(*whose, rough.utc.astype(float), rough.roughness.astype(float), scales)


def _fill(new: Conditions, readings: Readings, learnt: Learnt, at_s: float) -> None:
    surface, event = fuse_kind(readings, "surface", learnt, at_s), fuse_kind(readings, "event", learnt, at_s)
    new.label[surface.segment] = _codes(surface, new.classes)
    new.confidence[surface.segment] = surface.confidence
    new.event[event.segment] = _codes(event, new.event_classes)
    segments, roughness = levelled(readings, learnt)
    new.roughness[segments] = roughness
    np.fmax.at(new.last_utc, readings.segment, readings.utc // DAY_S * DAY_S)


def _codes(fused: Fused, classes: list[str]) -> Ints:
    """Adds to `classes` those that are new."""
    classes += [name for name in fused.classes if name not in classes]
    return np.array([classes.index(name) for name in fused.classes], np.intp)[fused.label]

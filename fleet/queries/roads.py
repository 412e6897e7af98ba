"""The condition of the roads: now, at a past date, for one segment and by street."""

import time
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from fleet.derive.conditions import Conditions, fuse_kind, fused_anew, levelled
from fleet.derive.learning import Learnt, learnt_of
from fleet.derive.ledger import Ledger, Readings, ledger_of
from fleet.fusion.votes import DAY_S
from fleet.handle import Fleet
from fleet.queries.days import day_end, past_day_end, version_until
from fleet.roads import Network
from fleet.roads.network import NONE
from fleet.store.network import network_of
from roadpulse.errors import RoadpulseError

NEVER_DRIVEN, NOT_CLASSIFIED, STALE = "never driven", "not classified", "stale"
QUICK_READINGS = 300_000  # so many are fused whole while a request waits


class Day(msgspec.Struct):
    utc: float
    passes: int
    surfaces: dict[str, int]
    events: dict[str, int]
    roughness: float | None
    label: str | None  # fused from all that was known at the day's end
    confidence: float | None


class _Now(NamedTuple):
    basis: Hashable
    version: int
    whole_with: tuple[Learnt, float]  # what was learnt, and the day, when all was last fused
    conditions: Conditions


def network(fleet: Fleet) -> Network | None:
    with fleet.database.read() as connection:
        return network_of(fleet, connection)


def conditions(fleet: Fleet, at_s: float | None = None) -> Conditions:
    """For now, only the segments that have new readings are fused again."""
    if (until_s := past_day_end(at_s)) is not None:
        return _past(fleet, until_s)
    (ledger, learnt), today_s = _sources(fleet), day_end(time.time())

    def update(old: _Now | None) -> _Now:
        is_quick = len(ledger.readings) <= QUICK_READINGS
        if old is None or old.basis != ledger.basis or (is_quick and old.whole_with != (learnt, today_s)):
            return _now(ledger, learnt, today_s)
        if old.version >= ledger.version:
            return old
        fused = fused_anew(old.conditions, ledger.changed > old.version, ledger.readings, learnt, today_s)
        return old._replace(version=ledger.version, conditions=fused)

    return fleet.kept("now", object(), update).conditions


def keep_warm(fleet: Fleet) -> None:
    """For the background: fuses all again after new learning or a new day, while the old map still serves."""
    conditions(fleet)
    (ledger, learnt), today_s = _sources(fleet), day_end(time.time())
    if fleet.peek("now").whole_with != (learnt, today_s):
        fleet.keep("now", None, _now(ledger, learnt, today_s))


def history(fleet: Fleet, segment_id: str) -> list[Day]:
    """The days on which it was driven, oldest first."""
    with fleet.database.read() as connection:
        roads, ledger = network_of(fleet, connection), ledger_of(fleet, connection)
        learnt = learnt_of(fleet, connection)
    if roads is None or segment_id not in roads.rows:
        raise RoadpulseError(
            f"No segment is called {segment_id!r}. The network may have been imported again."
        )
    readings = ledger.readings[np.flatnonzero(ledger.readings.segment == roads.rows[segment_id])]
    numbers, day = np.unique(readings.utc // int(DAY_S), return_inverse=True)
    days = []
    for place, number in enumerate(numbers.tolist()):
        that_day = readings[day == place]
        counts = [
            dict(Counter(readings.labels[code] for code in codes.tolist() if code != NONE))
            for codes in (that_day.surface, that_day.event)
        ]
        days.append(Day(number * DAY_S, len(that_day), counts[0], counts[1], None, None, None))
    # Each day stands in for a segment, so that one call serves all days.
    places, roughness = levelled(replace(readings, segment=day.astype(np.int32)), learnt)
    for place, value in zip(places.tolist(), roughness.tolist(), strict=True):
        days[place].roughness = value
    until, row = np.nonzero(day <= np.arange(len(days))[:, None])
    fused = fuse_kind(replace(readings[row], segment=until.astype(np.int32)), "surface", learnt, 0)
    for place, label, confidence in zip(
        fused.segment.tolist(), fused.labels, fused.confidence.tolist(), strict=True
    ):
        days[place].label, days[place].confidence = label, confidence
    return days


def street_kilometres(fleet: Fleet, at_s: float | None = None) -> dict[str, dict[str, float]]:
    """By street and class. The two directions of a road count half each."""
    roads, found = network(fleet), conditions(fleet, at_s)
    if roads is None:
        return {}
    names = [*found.classes, NEVER_DRIVEN, NOT_CLASSIFIED, STALE]
    codes = np.where(found.label != NONE, found.label, len(found.classes) + (found.passes > 0))
    codes[found.stale] = len(names) - 1
    kilometres = roads.length_m / np.where(roads.opposite == NONE, 1000, 2000)
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for street, code, length_km in zip(roads.streets, codes.tolist(), kilometres.tolist(), strict=True):
        totals[street][names[code]] += length_km
    return {street: dict(totals[street]) for street in sorted(totals)}


def _sources(fleet: Fleet) -> tuple[Ledger, Learnt]:
    with fleet.database.read() as connection:
        return ledger_of(fleet, connection), learnt_of(fleet, connection)


def _past(fleet: Fleet, until_s: float) -> Conditions:
    with fleet.database.read() as connection:
        ledger, learnt = ledger_of(fleet, connection), learnt_of(fleet, connection)
        version = version_until(connection, until_s)

    def fuse(_: object) -> Conditions:
        return _whole(ledger, ledger.readings[ledger.readings.utc <= until_s], learnt, until_s)

    return fleet.kept("past", version, fuse)


def _now(ledger: Ledger, learnt: Learnt, today_s: float) -> _Now:
    return _Now(
        ledger.basis, ledger.version, (learnt, today_s), _whole(ledger, ledger.readings, learnt, today_s)
    )


def _whole(ledger: Ledger, readings: Readings, learnt: Learnt, at_s: float) -> Conditions:
    count = len(ledger.changed)
    return fused_anew(Conditions.unknown(count), np.ones(count, bool), readings, learnt, at_s)

"""Every reading of the fleet as arrays in memory, 22 bytes each, brought up to date leg by leg."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec
import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from fleet.derive.readings import ROW, Packed
from fleet.fusion import Votes
from fleet.handle import Fleet
from fleet.roads.network import NONE
from fleet.store.blobs import blob_version
from fleet.store.database import counter
from fleet.store.network import NETWORK, network_of
from fleet.store.tables import legs
from roadpulse.arrays import Columns, Ints

VotedKind = Literal["surface", "event"]
VOTED_KINDS: tuple[VotedKind, ...] = ("surface", "event")
MOST_CLASSES = 40  # of a kind, the commonest; fusion's cost grows with the square
MOST_LABELS = 30_000  # what the codes hold


@dataclass(frozen=True, eq=False)
class Readings(Columns):
    segment: NDArray[np.int32]
    utc: NDArray[np.uint32]
    surface: NDArray[np.int16]  # a place in `labels`, or NONE
    event: NDArray[np.int16]
    roughness: NDArray[np.float32]
    vehicle: NDArray[np.int16]  # a place in `vehicles`
    leg: NDArray[np.int32]
    labels: list[str]
    vehicles: list[str]

    def without(self, vehicles: list[str]) -> "Readings":
        is_kept = np.array([name not in vehicles for name in self.vehicles], dtype=bool)
        return self if is_kept.all() else self[is_kept[self.vehicle]]

    def votes(self, kind: VotedKind) -> Votes:
        codes = getattr(self, kind)
        counts = np.bincount(codes[codes != NONE], minlength=len(self.labels))
        common = [code for code in np.argsort(-counts)[:MOST_CLASSES].tolist() if counts[code]]
        common.sort(key=self.labels.__getitem__)  # so that no result depends on the order of arrival
        place = np.full(len(self.labels) + 1, NONE)
        place[common] = np.arange(len(common))
        voted = np.flatnonzero(place[codes] != NONE)
        segment, vehicle = self.segment[voted].astype(np.intp), self.vehicle[voted].astype(np.intp)
        classes = [self.labels[code] for code in common]
        return Votes(
            segment, vehicle, self.utc[voted].astype(float), place[codes[voted]], self.vehicles, classes
        )


@dataclass(frozen=True, eq=False)
class Ledger:
    basis: tuple[int, int]  # the network's version and the count of deletions; a new one voids all
    version: int
    changed: Ints  # for each segment, the version at which its readings last changed
    readings: Readings
    legs: Mapping[tuple[int, int], int] = field(default_factory=dict)


def ledger_of(fleet: Fleet, connection: sa.Connection) -> Ledger:
    basis = blob_version(connection, NETWORK), counter(connection, "deletions")
    version = connection.scalar(sa.select(sa.func.max(legs.c.version))) or 0

    def update(old: Ledger | None) -> Ledger:
        if old is None or old.basis != basis:
            nothing = _readings(np.empty(0, ROW), 0, 0, [], [])
            old = Ledger(basis, 0, np.zeros(len(network_of(fleet, connection) or ()), np.intp), nothing)
        return _updated(old, connection, version) if version > old.version else old

    return fleet.kept("ledger", (basis, version), update)


def _updated(old: Ledger, connection: sa.Connection, version: int) -> Ledger:
    labels = {name: code for code, name in enumerate(old.readings.labels)}
    vehicles = {name: code for code, name in enumerate(old.readings.vehicles)}
    numbers, redone, blocks = dict(old.legs), [], []
    newer = sa.select(*legs.c["drive", "number", "vehicle", "network", "readings"]).where(
        legs.c.version > old.version
    )
    for drive, number, vehicle, network, body in connection.execute(newer):
        redone.append(numbers.setdefault((drive, number), len(numbers)))
        if network == old.basis[0]:  # else it is still to be matched to the new one
            packed = msgspec.msgpack.decode(body, type=Packed)
            rows = np.frombuffer(packed.rows, ROW).copy()
            known = [labels.setdefault(name, len(labels)) for name in packed.labels]
            codes = np.array([*(code if code < MOST_LABELS else NONE for code in known), NONE])
            rows["surface"], rows["event"] = codes[rows["surface"]], codes[rows["event"]]
            blocks.append(_readings(rows, vehicles.setdefault(vehicle, len(vehicles)), redone[-1], [], []))
    is_redone = np.zeros(len(numbers), dtype=bool)
    is_redone[redone] = True
    gone, changed = is_redone[old.readings.leg], old.changed.copy()
    for segments in (old.readings.segment[gone], *(block.segment for block in blocks)):
        changed[segments] = version
    named = _readings(np.empty(0, ROW), 0, 0, list(labels), list(vehicles))
    readings = Readings.join([named, old.readings[~gone] if gone.any() else old.readings, *blocks])
    return Ledger(old.basis, version, changed, readings, numbers)


def _readings(
    rows: NDArray[np.void], vehicle: int, leg: int, labels: list[str], vehicles: list[str]
) -> Readings:
    whose = np.full(len(rows), vehicle, np.int16), np.full(len(rows), leg, np.int32)
    stored = rows["segment"], rows["utc"], rows["surface"], rows["event"], rows["roughness"]
    return Readings(*stored, *whose, labels, vehicles)

"""How the vehicles and the server are doing."""

from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from fleet.derive.learning import learnt_of
from fleet.derive.readings import NO_READINGS
from fleet.handle import Fleet
from fleet.queries.days import day_start
from fleet.store import tables, tasks
from fleet.store.blobs import blob_version
from fleet.store.database import counter
from fleet.store.models import newest_models
from fleet.store.network import NETWORK, network_of
from fleet.store.tables import counted_runs, drives, legs, runs
from roadpulse.messages import Status


class Vehicle(msgspec.Struct):
    name: str
    last_contact_utc: float | None
    status: Status | None
    model: str | None  # of its newest drive
    revoked: bool
    broken: bool
    accuracy: float | None  # its agreement with the others on surfaces
    roughness_scale: float | None
    drives: int
    findings: int  # of its counted runs, as far as receipts have been given
    undated: int  # left off the map for want of a believable time
    set_aside: int


class Overview(msgspec.Struct):
    first_utc: float | None  # the start of the day
    last_utc: float | None
    segments: int
    drives: int
    findings: int
    set_aside: int
    waiting: int  # tasks
    version: int  # rises whenever something derived changes


class SetAside(NamedTuple):
    utc: float
    topic: str
    reason: str
    beginning: bytes


def vehicles(fleet: Fleet) -> list[Vehicle]:
    totals = sa.select(drives.c.vehicle, sa.func.count(), sa.func.sum(runs.c.unbroken)).select_from(
        counted_runs
    )
    with fleet.database.read() as connection:
        learnt, models = learnt_of(fleet, connection), newest_models(connection)
        counts = {
            name: (count, int(found))
            for name, count, found in connection.execute(totals.group_by(drives.c.vehicle))
        }
        lost = sa.select(legs.c.vehicle, sa.func.sum(legs.c.undated)).group_by(legs.c.vehicle)
        undated: dict[str, int] = dict(connection.execute(lost).all())
        rows = connection.execute(sa.select(tables.vehicles).order_by(tables.vehicles.c.name)).all()
    accuracy = learnt.beliefs["surface"].accuracy if learnt.beliefs else {}
    return [
        Vehicle(
            row.name,
            row.last_contact_utc,
            msgspec.json.decode(row.status, type=Status) if row.status else None,
            models.get(row.name),
            row.revoked,
            row.name in learnt.broken,
            accuracy.get(row.name),
            learnt.roughness_scales.get(row.name),
            *counts.get(row.name, (0, 0)),
            int(undated.get(row.name, 0)),
            row.set_aside,
        )
        for row in rows
    ]


def overview(fleet: Fleet) -> Overview:
    with fleet.database.read() as connection:
        span = connection.execute(
            sa.select(sa.func.min(legs.c.first_utc), sa.func.max(legs.c.last_utc))
        ).one()
        first_utc, last_utc = (None if utc is None else day_start(utc) for utc in span)
        totals = sa.select(sa.func.count(), sa.func.sum(runs.c.unbroken)).select_from(counted_runs)
        count, findings = connection.execute(totals).one()
        return Overview(
            first_utc,
            last_utc,
            len(network_of(fleet, connection) or ()),
            count,
            int(findings or 0),
            counter(connection, "set_aside"),
            tasks.waiting(connection),
            counter(connection, "changes"),
        )


def drives_off_network(fleet: Fleet) -> int:
    """Those that went somewhere and crossed none of its segments, as when it is another town's."""
    with fleet.database.read() as connection:
        if not (network := blob_version(connection, NETWORK)):
            return 0
        placed = sa.select(legs.c.drive).where(legs.c.network == network, legs.c.south.is_not(None))
        is_off = sa.func.max(sa.func.length(legs.c.readings)) <= len(NO_READINGS)
        return len(connection.scalars(placed.group_by(legs.c.drive).having(is_off)).all())


def set_aside(fleet: Fleet, count: int) -> list[SetAside]:
    """The newest messages that could not be read. They may hold positions, so they are not for the map."""
    table = tables.set_aside
    newest = sa.select(*(table.c[name] for name in SetAside._fields)).order_by(table.c.id.desc()).limit(count)
    with fleet.database.read() as connection:
        return list(map(SetAside._make, connection.execute(newest)))

"""The tasks on one leg."""

import sqlalchemy as sa

from fleet.derive.learning import ask_to_learn
from fleet.derive.leg import read_leg
from fleet.derive.readings import pack_readings
from fleet.derive.visits import Box, box_of, replace_visits
from fleet.handle import Fleet
from fleet.store import tasks
from fleet.store.blobs import blob_version
from fleet.store.database import count_up, put
from fleet.store.network import NETWORK, matcher_of
from fleet.store.runs import GATHER_S
from fleet.store.tables import legs


def derive_leg(fleet: Fleet, task: tasks.Task) -> None:
    with fleet.database.read() as connection:
        leg = read_leg(connection, task.key.drive, task.key.leg)
        matcher, network = matcher_of(fleet, connection), blob_version(connection, NETWORK)
    if leg is None:
        with fleet.database.write() as connection:
            tasks.close(connection, task)
        return
    box, times_utc = box_of(leg), [finding.utc for finding in leg.own if finding.utc is not None]
    row = {
        "drive": leg.drive,
        "number": leg.number,
        "vehicle": leg.vehicle,
        "first_utc": min(times_utc, default=None),
        "last_utc": max(times_utc, default=None),
        "undated": leg.undated,
        "network": network,
        "readings": pack_readings(matcher, leg),
        **(box._asdict() if box else dict.fromkeys(Box._fields)),
    }
    with fleet.database.write() as connection:
        if tasks.close(connection, task, GATHER_S):
            put(connection, legs, [row | {"version": count_up(connection, "changes")}])
            replace_visits(connection, leg, box, task.rank)
            ask_to_learn(connection)


def revisit_leg(fleet: Fleet, task: tasks.Task) -> None:
    """Only its visits: the places have changed, and its readings have not."""
    version = sa.select(legs.c.version).filter_by(drive=task.key.drive, number=task.key.leg)
    with fleet.database.read() as connection:
        leg, seen = read_leg(connection, task.key.drive, task.key.leg), connection.scalar(version)
    with fleet.database.write() as connection:
        if not tasks.close(connection, task) or leg is None:
            return
        if connection.scalar(version) != seen:  # derived meanwhile, from findings newer than these
            tasks.ask(connection, [task.key], task.rank)
        else:
            replace_visits(connection, leg, box_of(leg), task.rank)

"""Keeping each place's defect up to date with its visits and verdicts."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from fleet.defects import Defect, hazard_of, judge
from fleet.derive.learning import learnt_of
from fleet.handle import Fleet
from fleet.store import tasks
from fleet.store.database import count_up
from fleet.store.network import matcher_of
from fleet.store.places import place_of, verdicts_at, visits_at
from fleet.store.tables import places

PLACES_AT_ONCE = 500
decode_defect = msgspec.msgpack.Decoder(Defect).decode


def judge_changed(fleet: Fleet, task: tasks.Task) -> None:
    with fleet.database.read() as connection:
        changed = sa.select(places).where(places.c.changes > 0).limit(PLACES_AT_ONCE)
        rows = connection.execute(changed).all()
        judged = judgements(fleet, connection, rows)
    with fleet.database.write() as connection:
        if tasks.close(connection, task):
            store_judgements(connection, judged)
            if connection.execute(changed.limit(1)).first():
                tasks.ask(connection, [task.key], task.rank)


def judgements(
    fleet: Fleet, connection: sa.Connection, rows: Sequence[sa.Row[Any]], at_s: float = math.inf
) -> list[dict[str, Any]]:
    """For rows of `places`, the columns that hold their judgement at that time."""
    ids = [row.id for row in rows]
    visits, verdicts = visits_at(connection, ids), verdicts_at(connection, ids)
    broken, matcher = learnt_of(fleet, connection).broken, matcher_of(fleet, connection)
    judged = []
    for row in rows:
        defect = judge(place_of(row), visits[row.id], verdicts[row.id], at_s, broken)
        hazard = hazard_of(defect) if defect else None
        if defect:
            segment = matcher.nearest(defect.lat, defect.lon, defect.heading_deg) if matcher else None
            if matcher and segment is not None:
                defect.segment, defect.street = matcher.network.ids[segment], matcher.network.streets[segment]
        times_utc = [*(visit.utc for visit in visits[row.id]), *(each.utc for each in verdicts[row.id])]
        judged.append(
            {
                "place": row.id,
                "seen": row.changes,
                "defect": msgspec.msgpack.encode(defect) if defect else None,
                "last_utc": max(times_utc, default=None),
                "hazard_until_utc": hazard.expires_utc if hazard else None,
            }
        )
    return judged


def store_judgements(connection: sa.Connection, judged: list[dict[str, Any]], changes: int = 0) -> None:
    """A place that has changed again meanwhile stays marked."""
    if judged:
        same = (places.c.id == sa.bindparam("place")) & (places.c.changes == sa.bindparam("seen"))
        connection.execute(places.update().where(same).values(changes=changes), judged)
        count_up(connection, "changes")

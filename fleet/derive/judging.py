"""Keeping each place's defect up to date with its visits and verdicts."""

import math
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sa

from fleet.defects import Defect, Place, hazard_of, judge
from fleet.derive.learning import learnt_of
from fleet.handle import Fleet
from fleet.roads.network import NONE
from fleet.store import tasks
from fleet.store.database import count_up
from fleet.store.network import matcher_of
from fleet.store.places import PLACE, place_of, verdicts_at, visits_at, visits_until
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


def judgements(fleet: Fleet, connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[dict[str, Any]]:
    """For rows of `places`, the columns that hold their judgement."""
    ids = [row.id for row in rows]
    visits, verdicts = visits_at(connection, ids), verdicts_at(connection, ids)
    broken = learnt_of(fleet, connection).broken
    defects = [judge(place_of(row), visits[row.id], verdicts[row.id], math.inf, broken) for row in rows]
    _name_streets(fleet, connection, [defect for defect in defects if defect])
    judged = []
    for row, defect in zip(rows, defects, strict=True):
        hazard = hazard_of(defect) if defect else None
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


def defects_at(fleet: Fleet, connection: sa.Connection, at_s: float) -> list[Defect]:
    """As they stood then. Only the places that have been visited since are judged again."""
    known = places.c.first_utc <= at_s
    is_settled = (places.c.changes == 0) & places.c.last_utc.is_not(None) & (places.c.last_utc <= at_s)
    settled = connection.scalars(sa.select(places.c.defect).where(known, is_settled)).all()
    rows = connection.execute(sa.select(*PLACE).where(known, ~is_settled))
    since = {place.id: place for place in map(Place._make, rows)}
    verdicts, broken = verdicts_at(connection, since), learnt_of(fleet, connection).broken
    defects = [
        defect
        for place, visits in visits_until(connection, known & ~is_settled, at_s)
        if (defect := judge(since[place], visits, verdicts[place], at_s, broken))
    ]
    _name_streets(fleet, connection, defects)
    return defects + [decode_defect(body) for body in settled if body]


def _name_streets(fleet: Fleet, connection: sa.Connection, defects: list[Defect]) -> None:
    if defects and (matcher := matcher_of(fleet, connection)):
        rows = matcher.nearest(np.array([(each.lat, each.lon, each.heading_deg) for each in defects], float))
        for defect, row in zip(defects, rows.tolist(), strict=True):
            if row != NONE:
                defect.segment, defect.street = matcher.network.ids[row], matcher.network.streets[row]

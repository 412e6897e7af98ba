"""Reading and marking the places where something was found, their visits and their verdicts."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import sqlalchemy as sa

from fleet.defects import Place, Verdict, Visit
from fleet.store import tasks
from fleet.store.tables import drives, places, verdicts, visits

PLACE = [places.c[name] for name in Place._fields]
VISIT = [visits.c.place, drives.c.name, drives.c.vehicle, *(visits.c[name] for name in Visit._fields[3:])]
VISITS = sa.select(*VISIT).join_from(visits, drives, drives.c.id == visits.c.drive)
ROWS_AT_ONCE = 500
IDS_AT_ONCE = 5000  # a statement may have only so many parameters


def place_of(row: sa.Row[*tuple[Any, ...]]) -> Place:
    return Place(*(getattr(row, name) for name in Place._fields))


def batches(ids: Collection[str]) -> Iterator[list[str]]:
    listed = sorted(ids)
    return (listed[first : first + IDS_AT_ONCE] for first in range(0, len(listed), IDS_AT_ONCE))


def visits_at(
    connection: sa.Connection, ids: Collection[str], only_hits: bool = False
) -> dict[str, list[Visit]]:
    query = VISITS.where(visits.c.label.is_not(None)) if only_hits else VISITS
    found = defaultdict(list)
    for batch in batches(ids):
        for visit in map(Visit._make, connection.execute(query.where(visits.c.place.in_(batch))).all()):
            found[visit.place].append(visit)
    return found


def visits_until(
    connection: sa.Connection, which_places: sa.ColumnElement[bool], utc: float
) -> Iterator[tuple[str, Iterator[Visit]]]:
    """Place by place, for a good part of all places, without holding all their visits in memory."""
    place = visits.c.place + ""  # keeps off the index: a scan and a sort are several times faster
    query = VISITS.where(visits.c.utc <= utc, place.in_(sa.select(places.c.id).where(which_places)))
    rows = connection.execute(query.order_by(place).execution_options(yield_per=ROWS_AT_ONCE))
    return groupby(map(Visit._make, chain.from_iterable(rows.partitions())), attrgetter("place"))


def verdicts_at(connection: sa.Connection, ids: Collection[str]) -> dict[str, list[Verdict]]:
    query = sa.select(*verdicts.c["place", "utc", "state", "author"]).order_by(verdicts.c.id)
    found = defaultdict(list)
    for batch in batches(ids):
        for verdict in map(Verdict._make, connection.execute(query.where(verdicts.c.place.in_(batch)))):
            found[verdict.place].append(verdict)
    return found


def mark_changed(connection: sa.Connection, ids: Collection[str] | None, rank: int) -> None:
    """Has them judged again. None stands for all."""
    marking = places.update().values(changes=places.c.changes + 1)
    if ids is None:
        connection.execute(marking)
    for batch in batches(ids or ()):
        connection.execute(marking.where(places.c.id.in_(batch)))
    if ids is None or ids:
        tasks.ask(connection, [tasks.Key("judge")], rank)

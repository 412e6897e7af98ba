"""The repair list, and people's verdicts on it."""

import time
from typing import get_args

import sqlalchemy as sa

from fleet.defects import Defect, Verdict, rank, verdict_labels
from fleet.defects.records import VerdictState
from fleet.derive.judging import decode_defect, defects_at, judgements, store_judgements
from fleet.derive.learning import learnt_of
from fleet.handle import Fleet
from fleet.queries.days import past_day_end, version_until
from fleet.store import tasks
from fleet.store.database import count_up
from fleet.store.places import mark_changed, verdicts_at, visits_at
from fleet.store.tables import places, verdicts, visits
from roadpulse.errors import RoadpulseError
from roadpulse.labels import Span


def defects(fleet: Fleet, at_s: float | None = None) -> list[Defect]:
    """Ranked."""
    until_s = past_day_end(at_s)
    with fleet.database.read() as connection:
        if until_s is None:
            return rank(
                decode_defect(body) for body in connection.scalars(sa.select(places.c.defect)) if body
            )
        # A late drive adds visits to legs that are not derived again.
        earlier = sa.select(sa.func.count()).where(visits.c.utc <= until_s)
        version = version_until(connection, until_s), connection.scalar(earlier)
        return rank(fleet.kept("past defects", version, lambda _: defects_at(fleet, connection, until_s)))


def verdicts_of(fleet: Fleet, defect_id: str) -> list[Verdict]:
    """Oldest first, with those that were withdrawn."""
    with fleet.database.read() as connection:
        _check_defect(connection, defect_id)
        return verdicts_at(connection, [defect_id])[defect_id]


def add_verdict(fleet: Fleet, defect_id: str, state: str, user: str) -> Defect:
    """Gives the defect as it then stands."""
    if state not in get_args(VerdictState):
        raise RoadpulseError(f"{state!r} is not a verdict. Use one of: {', '.join(get_args(VerdictState))}.")
    with fleet.database.write() as connection:
        _check_defect(connection, defect_id)
        verdict = {"place": defect_id, "utc": time.time(), "state": state, "author": user}
        connection.execute(verdicts.insert().values(id=count_up(connection, "verdicts"), **verdict))
        mark_changed(connection, [defect_id], tasks.LIVE)
        rows = connection.execute(sa.select(places).filter_by(id=defect_id)).all()
        [judged] = judgements(fleet, connection, rows)
        if judged["defect"] is None:
            raise _unknown(defect_id)
        # It stays marked, so that a worker who read it before the verdict cannot put its old state back.
        store_judgements(connection, [judged], changes=judged["seen"])
    return decode_defect(judged["defect"])


def labels_from_verdicts(fleet: Fleet) -> dict[str, list[Span]]:
    """By drive id, for `trainer fit`."""
    with fleet.database.read() as connection:
        ids = connection.scalars(sa.select(verdicts.c.place).distinct()).all()
        hits, given = visits_at(connection, ids, only_hits=True), verdicts_at(connection, ids)
        broken = learnt_of(fleet, connection).broken
    trusted = (hit for each in hits.values() for hit in each if hit.vehicle not in broken)
    return verdict_labels(trusted, (verdict for each in given.values() for verdict in each))


def _check_defect(connection: sa.Connection, defect_id: str) -> None:
    if not defect_id.isalnum() or not connection.scalar(sa.select(places.c.defect).filter_by(id=defect_id)):
        raise _unknown(defect_id)


def _unknown(defect_id: str) -> RoadpulseError:
    return RoadpulseError(f"No defect is called {defect_id!r}. Load the list again.")

"""The queue of what is still to be derived.

A task is asked for in the transaction that stores its cause, and closed in the one that stores its result.
A worker only holds it for a while, so a killed worker's task goes to another. Each such attempt doubles
the while, so that slow work ends in time and failing work does not hog the workers.
"""

import time
import uuid
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from fleet.store.database import Database, insert
from fleet.store.tables import tasks

# Ranks: what a car has just sent goes before an import or a rebuild, and what sums up goes last.
LIVE, BULK, LATER, LAST = range(4)
FIRST_HOLD_S = 20.0
MOST_DOUBLINGS = 8


class Key(NamedTuple):
    kind: str  # a key of `fleet.derive.worker.WORK`
    drive: int = 0
    leg: int = 0


class Task(NamedTuple):
    key: Key
    rank: int
    asked: int
    holder: str


def ask(connection: sa.Connection, keys: Iterable[Key], rank: int, delay_s: float = 0.0) -> None:
    """A delay lets further causes gather. Asking again never puts a task off."""
    fresh = {"rank": rank, "asked": 1, "attempts": 0, "held_until_utc": time.time() + delay_s}
    if rows := [key._asdict() | fresh for key in keys]:
        statement = insert(connection, tasks)
        new, due = statement.excluded, tasks.c.held_until_utc
        changes = {
            "asked": tasks.c.asked + 1,
            "rank": sa.case((new.rank < tasks.c.rank, new.rank), else_=tasks.c.rank),
            "held_until_utc": sa.case(
                (tasks.c.holder.is_(None) & (new.held_until_utc < due), new.held_until_utc), else_=due
            ),
        }
        connection.execute(
            statement.on_conflict_do_update(index_elements=tasks.primary_key, set_=changes), rows
        )


def hurry(connection: sa.Connection, **having: int) -> None:
    """Ends the delay of tasks that nobody holds."""
    connection.execute(tasks.update().filter_by(holder=None, **having).values(held_until_utc=0))


def claim(database: Database) -> Task | None:
    due = sa.select(tasks).where(tasks.c.held_until_utc <= time.time())
    first = due.order_by(tasks.c.rank, tasks.c.drive, tasks.c.leg).limit(1)
    with database.read() as connection:
        if connection.execute(first).first() is None:
            return None
    with database.write() as connection:
        if (row := connection.execute(first).first()) is None:
            return None
        task = Task(Key(row.kind, row.drive, row.leg), row.rank, row.asked, uuid.uuid4().hex)
        until_utc = time.time() + FIRST_HOLD_S * 2 ** min(row.attempts, MOST_DOUBLINGS)
        held = {"holder": task.holder, "held_until_utc": until_utc, "attempts": row.attempts + 1}
        connection.execute(tasks.update().filter_by(**task.key._asdict()).values(held))
    return task


def close(connection: sa.Connection, task: Task, delay_s: float = 0.0) -> bool:
    """False if the task has gone to another worker: then store nothing.

    One that was asked for again meanwhile stays, and is due after the delay.
    """
    mine = task.key._asdict() | {"holder": task.holder}
    if connection.execute(tasks.delete().filter_by(**mine, asked=task.asked)).rowcount:
        return True
    released = {"holder": None, "held_until_utc": time.time() + delay_s, "attempts": 0}
    return bool(connection.execute(tasks.update().filter_by(**mine).values(released)).rowcount)


def waiting(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(tasks)).scalar_one()

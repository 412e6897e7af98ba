"""Working off the tasks. Any number of threads and processes may do so at once."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

import sqlalchemy as sa

from fleet.derive.judging import judge_changed
from fleet.derive.learning import learn_about_vehicles
from fleet.derive.legs import derive_leg, revisit_leg
from fleet.handle import Fleet
from fleet.store import tables, tasks
from fleet.store.places import mark_changed
from fleet.store.runs import ask_for_legs
from fleet.store.tables import drives
from fleet.threads import repeating

WORK: dict[str, Callable[[Fleet, tasks.Task], None]] = {
    "leg": derive_leg,
    "visits": revisit_leg,
    "judge": judge_changed,
    "learn": learn_about_vehicles,
}
PAUSE_S = 0.2


def work_once(fleet: Fleet) -> bool:
    """False if nothing is due. A task that fails is tried again when its hold runs out."""
    if task := tasks.claim(fleet.database):
        WORK[task.key.kind](fleet, task)
    return task is not None


def working(fleet: Fleet) -> AbstractContextManager[None]:
    """A worker on a thread of this process."""
    return repeating(lambda: work_once(fleet), PAUSE_S)


def is_derived(fleet: Fleet) -> bool:
    """For one who waits: the most pressing tasks stop waiting for more findings."""
    queue = tables.tasks
    with fleet.database.read() as connection:
        rank = connection.scalar(sa.select(sa.func.min(queue.c.rank)))
        put_off = (queue.c.rank == rank) & queue.c.holder.is_(None) & (queue.c.held_until_utc > time.time())
        must_hurry = rank is not None and connection.execute(sa.select(queue).where(put_off).limit(1)).first()
    if rank is not None and must_hurry:
        with fleet.database.write() as connection:
            tasks.hurry(connection, rank=rank)
    return rank is None


def derive_all(fleet: Fleet) -> None:
    """Works, beside any other workers, until all that an import or a rebuild has asked for is derived."""
    while not is_derived(fleet):
        if not work_once(fleet):
            time.sleep(PAUSE_S)


def ask_for_everything(connection: sa.Connection) -> None:
    """The old results serve until the new ones replace them."""
    ask_for_legs(connection, connection.scalars(sa.select(drives.c.id)).all(), tasks.BULK)
    mark_changed(connection, None, tasks.LAST)


def rebuild(fleet: Fleet) -> None:
    with fleet.database.write() as connection:
        ask_for_everything(connection)
    derive_all(fleet)

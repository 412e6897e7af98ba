"""Findings by run: each stored once, and one run counted for each drive."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from fleet.store import tasks
from fleet.store.database import count_up, insert, put
from fleet.store.tables import drives, findings, legs, runs, vehicles
from roadpulse.findings import Finding, decode_finding

LEG_FINDINGS = 1000  # a run is derived in legs of this many, so that a long live run costs no more
OVERLAP_FINDINGS = 40  # read on either side of a leg, so that matching does not notice the cut
GATHER_S = 3.0  # a live run's findings wait this long for more
LARGEST_FINDING_BYTES = 32_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Entry(NamedTuple):
    """A finding as it is stored. One that cannot be read has no model, and only fills its number."""

    drive: str
    run: str
    sequence: int
    model: str | None
    last: bool
    body: bytes


def split_id(finding_id: str) -> tuple[str, str, int]:
    drive, run, sequence = finding_id.split("/")
    if not int(sequence):
        raise ValueError("sequence numbers count from 1")
    return drive, run, int(sequence)


def entry_of(finding: Finding, body: bytes) -> Entry:
    if _CONTROL.search(f"{finding.label}{finding.model}"):
        raise ValueError("a name holds a control character")
    return Entry(*split_id(finding.id), finding.model, finding.last, body)


def add_vehicle(connection: sa.Connection, name: str) -> None:
    connection.execute(insert(connection, vehicles).values(name=name).on_conflict_do_nothing())


def add_entries(connection: sa.Connection, vehicle: str, entries: Sequence[Entry], rank: int) -> int:
    """Stores what is new among one run's entries. Gives the highest unbroken sequence number."""
    run = _run_of(connection, vehicle, entries[0])
    numbers = [entry.sequence for entry in entries]
    stored = sa.select(findings.c.sequence, findings.c.readable).where(
        findings.c.run == run.id, findings.c.sequence.between(min(numbers), max(numbers))
    )
    readable: dict[int, bool] = dict(connection.execute(stored).all())
    new: dict[int, Entry] = {}
    for entry in entries:
        if entry.sequence not in readable or (entry.model and not readable[entry.sequence]):
            new[entry.sequence], readable[entry.sequence] = entry, bool(entry.model)
    if not new:
        return int(run.unbroken)

    rows = [{"run": run.id, "sequence": n, "readable": readable[n], "body": new[n].body} for n in sorted(new)]
    put(connection, findings, rows)
    unbroken = _unbroken(connection, run) if run.unbroken + 1 in new else int(run.unbroken)
    last = run.last or next((entry.sequence for entry in new.values() if entry.last), None)
    model = run.model or next((entry.model for entry in new.values() if entry.model), "")
    progress = {"unbroken": unbroken, "last": last, "model": model, "heard_utc": time.time()}
    connection.execute(runs.update().where(runs.c.id == run.id).values(progress))
    if recount(connection, run.drive, rank) == run.id:
        reached = {leg_of(n + side) for n in new for side in (-OVERLAP_FINDINGS, OVERLAP_FINDINGS)}
        tasks.ask(connection, (tasks.Key("leg", run.drive, leg) for leg in reached), rank, GATHER_S)
        if last and unbroken >= last:
            tasks.hurry(connection, drive=run.drive)
    return unbroken


def renew_run(connection: sa.Connection, vehicle: str, entry: Entry) -> None:
    """Empties the entry's run and makes it the newest, for a whole run that is about to be stored again."""
    run = _run_of(connection, vehicle, entry)
    connection.execute(findings.delete().where(findings.c.run == run.id))
    emptied = {"unbroken": 0, "last": None, "arrival": count_up(connection, "arrivals")}
    connection.execute(runs.update().where(runs.c.id == run.id).values(emptied))
    ask_for_legs(connection, [run.drive], tasks.BULK)


def recount(connection: sa.Connection, drive: int, rank: int) -> int:
    """Counts the newest complete run, else the newest live one. Gives its id."""
    candidates = connection.execute(sa.select(runs).where(runs.c.drive == drive))
    best = max(candidates, key=lambda run: (is_complete(run), bool(run.model), run.arrival))
    other = drives.c.counted_run.is_distinct_from(best.id)
    if connection.execute(
        drives.update().where(drives.c.id == drive, other).values(counted_run=best.id)
    ).rowcount:
        ask_for_legs(connection, [drive], rank, GATHER_S)
    return int(best.id)


def is_complete(run: sa.Row[Any]) -> bool:
    return run.last is not None and run.unbroken >= run.last


def ask_for_legs(connection: sa.Connection, drive_ids: Iterable[int], rank: int, delay_s: float = 0) -> None:
    """Every leg of the drives' counted runs, and those that an earlier run has left."""
    for drive in drive_ids:
        counted = sa.select(drives.c.counted_run).where(drives.c.id == drive).scalar_subquery()
        due = sa.select((findings.c.sequence - 1) // LEG_FINDINGS).where(findings.c.run == counted)
        numbers = connection.scalars(due.union(sa.select(legs.c.number).where(legs.c.drive == drive))).all()
        tasks.ask(connection, (tasks.Key("leg", drive, number) for number in numbers), rank, delay_s)


def leg_of(sequence: int) -> int:
    return max(sequence - 1, 0) // LEG_FINDINGS


def read_findings(connection: sa.Connection, run: int, first: int, last: int) -> list[Finding]:
    chosen = (findings.c.run == run) & findings.c.sequence.between(first, last) & findings.c.readable
    bodies = connection.scalars(sa.select(findings.c.body).where(chosen).order_by(findings.c.sequence))
    return [decode_finding(body) for body in bodies.all()]


def _run_of(connection: sa.Connection, vehicle: str, entry: Entry) -> sa.Row[Any]:
    drive = connection.scalar(sa.select(drives.c.id).filter_by(vehicle=vehicle, name=entry.drive))
    if drive is None:
        add_vehicle(connection, vehicle)
        drive = count_up(connection, "drives")
        connection.execute(drives.insert().values(id=drive, vehicle=vehicle, name=entry.drive))
    if run := connection.execute(sa.select(runs).filter_by(drive=drive, name=entry.run)).first():
        return run
    arrival = count_up(connection, "arrivals")
    empty = {"model": "", "unbroken": 0, "arrival": arrival, "heard_utc": time.time()}
    added = runs.insert().values(id=arrival, drive=drive, name=entry.run, **empty)
    return connection.execute(added.returning(runs)).one()


def _unbroken(connection: sa.Connection, run: sa.Row[Any]) -> int:
    later = sa.select(findings.c.sequence).where(findings.c.run == run.id, findings.c.sequence > run.unbroken)
    unbroken = int(run.unbroken)
    for sequence in connection.scalars(later.order_by(findings.c.sequence)).all():
        if sequence != unbroken + 1:
            break
        unbroken = sequence
    return unbroken

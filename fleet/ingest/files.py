"""What `import` takes: road networks, findings and models."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from fleet.derive.worker import ask_for_everything
from fleet.handle import Fleet
from fleet.ingest.messages import store_model
from fleet.roads import Network
from fleet.store import tasks
from fleet.store.blobs import read_blob, write_blob
from fleet.store.network import NETWORK
from fleet.store.places import mark_changed
from fleet.store.runs import (
    LARGEST_FINDING_BYTES,
    Entry,
    add_entries,
    add_vehicle,
    ask_for_legs,
    entry_of,
    is_complete,
    renew_run,
)
from fleet.store.tables import drives, runs, vehicles, visits
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Finding, encode_finding
from roadpulse.messages import check_vehicle_name
from roadpulse.model import Model

UNNAMED = "unnamed"


class Imported(NamedTuple):
    vehicle: str
    drive: str
    findings: int
    complete: bool
    counted: bool
    replaced: bool  # whether the drive was known


def import_network(fleet: Fleet, network: Network) -> None:
    """It takes the place of the one before, and all drives are matched again."""
    body = network.to_bytes()
    with fleet.database.write() as connection:
        if read_blob(connection, NETWORK) != body:
            write_blob(connection, NETWORK, body)
            ask_for_everything(connection)


def import_model(fleet: Fleet, model: Model) -> None:
    """For findings that come with no status message to tell of their model."""
    with fleet.database.write() as connection:
        store_model(connection, "", model.summary())


def import_findings(fleet: Fleet, findings: Iterable[Finding], vehicle: str | None = None) -> list[Imported]:
    """Reads all before it stores any. A complete run replaces the drive's earlier one, also of one model."""
    by_run: dict[tuple[str | None, str, str], list[Entry]] = defaultdict(list)
    for finding in findings:
        try:
            entry = entry_of(finding, encode_finding(finding))
            if len(entry.body) > LARGEST_FINDING_BYTES:
                raise ValueError(f"it is larger than {LARGEST_FINDING_BYTES // 1000} kB")
        except ValueError as error:
            raise RoadpulseError(
                f"Finding {finding.id}: {error}. Give findings from `trainer classify`."
            ) from error
        by_run[vehicle or finding.vehicle, entry.drive, entry.run].append(entry)
    with fleet.database.read() as connection:
        revoked = set(connection.scalars(sa.select(vehicles.c.name).where(vehicles.c.revoked)))
    for name in {check_vehicle_name(name) for name, _, _ in by_run if name} & revoked:
        raise RoadpulseError(f"{name} is revoked. Enroll it again, or give --vehicle.")
    return [_import_run(fleet, name, entries) for (name, _, _), entries in by_run.items()]


def _import_run(fleet: Fleet, named: str | None, entries: list[Entry]) -> Imported:
    drive, numbers = entries[0].drive, {entry.sequence for entry in entries}
    with fleet.database.write() as connection:
        # A drive that is known keeps its vehicle, or it would count twice.
        owners = connection.scalars(
            sa.select(drives.c.vehicle).filter_by(name=drive).order_by(drives.c.id)
        ).all()
        if named and owners == [UNNAMED]:
            _give_drive(connection, drive, named)
            owners = [named]
        vehicle = owners[0] if owners and named not in owners else named or UNNAMED
        if any(entry.last and entry.sequence == len(numbers) == max(numbers) for entry in entries):
            renew_run(connection, vehicle, entries[0])
        add_entries(connection, vehicle, entries, tasks.BULK)
        stored = sa.select(runs, drives.c.counted_run).join_from(runs, drives)
        mine = (drives.c.vehicle == vehicle) & (drives.c.name == drive) & (runs.c.name == entries[0].run)
        run = connection.execute(stored.where(mine)).one()
    return Imported(vehicle, drive, len(numbers), is_complete(run), run.id == run.counted_run, bool(owners))


def _give_drive(connection: sa.Connection, drive: str, vehicle: str) -> None:
    add_vehicle(connection, vehicle)
    moved = drives.update().filter_by(name=drive).values(vehicle=vehicle).returning(drives.c.id)
    drive_id = connection.execute(moved).scalar_one()
    unused = vehicles.c.name.not_in(sa.select(drives.c.vehicle)) & vehicles.c.last_contact_utc.is_(None)
    connection.execute(vehicles.delete().filter_by(name=UNNAMED, revoked=False).where(unused))
    ask_for_legs(connection, [drive_id], tasks.BULK)
    visited = connection.scalars(sa.select(visits.c.place).filter_by(drive=drive_id)).all()
    mark_changed(connection, visited, tasks.LAST)

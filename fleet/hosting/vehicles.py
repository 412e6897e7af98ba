"""Letting a vehicle in, and shutting it out."""

from pathlib import Path

import sqlalchemy as sa

from fleet.derive.visits import recentre
from fleet.handle import Fleet
from fleet.hosting.logins import Login, grant, hosting_of, new_secret, withdraw
from fleet.store import tables, tasks
from fleet.store.archive import Archive
from fleet.store.database import count_up, put
from fleet.store.places import mark_changed
from fleet.store.tables import drives, runs, vehicles, visits
from roadpulse.errors import RoadpulseError
from roadpulse.messages import check_vehicle_name
from roadpulse.settings import Settings, load_settings
from roadpulse.settings.writing import write_settings


def enroll(fleet: Fleet, name: str, settings_path: Path) -> bool:
    """Writes a new secret into the car's settings. Gives whether an earlier one has stopped working."""
    hosting, secret = hosting_of(fleet), new_secret()
    check_vehicle_name(name)
    owner = load_settings(settings_path)[0].vehicle if settings_path.exists() else name
    if owner not in (name, Settings().vehicle):
        raise RoadpulseError(
            f"{settings_path}: belongs to {owner}, not to {name}. Give --settings {name}.toml"
        )
    trusted = {"ca_pem": fleet.folder.authority.read_text()}
    broker = {"url": hosting.broker_url, "username": name, "password": secret} | trusted
    server = {"url": hosting.url, "token": secret} | trusted
    write_settings(settings_path, {"vehicle": name, "broker": broker, "server": server})
    with fleet.database.write() as connection:
        put(connection, vehicles, [{"name": name, "revoked": False}])
        return grant(fleet, connection, Login("vehicle", name), secret)


def revoke(fleet: Fleet, name: str, delete_data: bool = False) -> None:
    """At once: its connections are dropped, and what the broker still holds from it is not stored."""
    check_vehicle_name(name)
    archive = Archive(fleet.folder.drives)
    with fleet.database.write() as connection:
        known = {*connection.scalars(sa.select(vehicles.c.name)), *(entry[0] for entry in archive.drives())}
        if name not in known:
            raise RoadpulseError(
                f"No vehicle is called {name}. There are: {', '.join(sorted(known)) or 'none'}."
            )
        put(connection, vehicles, [{"name": name, "revoked": True}])
        withdraw(fleet, connection, Login("vehicle", name))
        count_up(connection, "changes")
    if delete_data:
        with fleet.database.write() as connection:
            _delete_rows(connection, name)
        archive.delete(name)


def _delete_rows(connection: sa.Connection, name: str) -> None:
    """Only the name stays, to keep it shut out."""
    its_drives = sa.select(drives.c.id).filter_by(vehicle=name)
    its_runs = sa.select(runs.c.id).where(runs.c.drive.in_(its_drives))
    visited = connection.scalars(
        sa.select(visits.c.place).where(visits.c.drive.in_(its_drives)).distinct()
    ).all()
    connection.execute(tables.findings.delete().where(tables.findings.c.run.in_(its_runs)))
    for table in (visits, tables.tasks, tables.legs, runs):
        connection.execute(table.delete().where(table.c.drive.in_(its_drives)))
    for table in (drives, tables.models, tables.set_aside):
        connection.execute(table.delete().filter_by(vehicle=name))
    put(connection, vehicles, [{"name": name, "status": None, "last_contact_utc": None, "set_aside": 0}])
    recentre(connection, visited)
    mark_changed(connection, visited, tasks.LIVE)
    tasks.ask(connection, [tasks.Key("learn")], tasks.LAST)
    count_up(connection, "deletions")
    count_up(connection, "changes")

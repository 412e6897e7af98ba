"""Who may come in. Each vehicle and user has one random secret, for HTTPS and for the broker."""

import hashlib
import re
import secrets
from typing import NamedTuple

import sqlalchemy as sa

from fleet.handle import Fleet
from fleet.hosting.mosquitto import apply_logins, password_hash
from fleet.store.database import put
from fleet.store.folder import Hosting
from fleet.store.tables import logins
from roadpulse.errors import RoadpulseError

USER_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,63}")


class Login(NamedTuple):
    role: str  # "vehicle" or "user"
    name: str


def hosting_of(fleet: Fleet) -> Hosting:
    if fleet.config.hosting is None:
        raise RoadpulseError(
            f"{fleet.folder.root}: serves only this machine, without logins. Run `road-fleet init` first."
        )
    return fleet.config.hosting


def new_secret() -> str:
    return secrets.token_hex(16)


def grant(fleet: Fleet, connection: sa.Connection, login: Login, secret: str) -> bool:
    """Gives whether there was an earlier secret, which stops working."""
    existed = connection.execute(sa.select(logins).filter_by(**login._asdict())).first() is not None
    hashes = {"digest": _digest(secret), "broker_hash": password_hash(secret)}
    put(connection, logins, [login._asdict() | hashes])
    apply_logins(fleet, connection)
    return existed


def withdraw(fleet: Fleet, connection: sa.Connection, login: Login) -> bool:
    existed = bool(connection.execute(logins.delete().filter_by(**login._asdict())).rowcount)
    if fleet.config.hosting:
        apply_logins(fleet, connection)
    return existed


def login_of(fleet: Fleet, secret: str) -> Login | None:
    with fleet.database.read() as connection:
        row = connection.execute(sa.select(logins).filter_by(digest=_digest(secret))).first()
    return Login(row.role, row.name) if row else None


def add_user(fleet: Fleet, name: str) -> str:
    """Gives the password, which is kept nowhere."""
    hosting_of(fleet)
    _check_user_name(name)
    secret = new_secret()
    with fleet.database.write() as connection:
        grant(fleet, connection, Login("user", name), secret)
    return secret


def remove_user(fleet: Fleet, name: str) -> None:
    _check_user_name(name)
    with fleet.database.write() as connection:
        existed = withdraw(fleet, connection, Login("user", name))
    if not existed:
        raise RoadpulseError(f"No user is called {name!r}. There are: {', '.join(users(fleet)) or 'none'}.")


def users(fleet: Fleet) -> list[str]:
    with fleet.database.read() as connection:
        return sorted(connection.scalars(sa.select(logins.c.name).filter_by(role="user")))


def _check_user_name(name: str) -> None:
    if not USER_NAME.fullmatch(name):
        raise RoadpulseError(f"{name!r} cannot name a user. Use up to 64 letters, digits and . _ @ -")


def _digest(secret: str) -> str:
    """A fast hash is enough for 128 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()

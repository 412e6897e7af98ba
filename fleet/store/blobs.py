"""Whole things that are kept in the database under a name, with a version that rises at each change."""

import sqlalchemy as sa

from fleet.store.database import count_up, put
from fleet.store.tables import blobs


def write_blob(connection: sa.Connection, name: str, body: bytes) -> None:
    put(connection, blobs, [{"name": name, "version": count_up(connection, "changes"), "body": body}])


def blob_version(connection: sa.Connection, name: str) -> int:
    """0 while there is none."""
    return connection.scalar(sa.select(blobs.c.version).where(blobs.c.name == name)) or 0


def read_blob(connection: sa.Connection, name: str) -> bytes | None:
    body: bytes | None = connection.scalar(sa.select(blobs.c.body).where(blobs.c.name == name))
    return body

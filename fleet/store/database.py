"""One way to use SQLite and PostgreSQL: any number of readers, and one writer at a time.

Writes are short, since the work is done outside them. Taking turns spares every caller deadlocks and
retries, and makes the two databases behave alike.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from fleet.store import tables
from roadpulse.errors import RoadpulseError

REVISION = "0001"  # the newest migration; known here so that Alembic is loaded only when it is needed
WRITER_LOCK = 0x526F6164
LONGEST_WAIT_S = 600


class Unavailable(RoadpulseError):
    """The database is down, full or damaged. The same request may succeed later."""


class Database:
    def __init__(self, url: str) -> None:
        self._engine = _engine(url)
        self.is_sqlite = self._engine.dialect.name == "sqlite"
        self.name = self._engine.url.database if self.is_sqlite else self._engine.url.render_as_string()
        self._turn = threading.Lock()  # SQLite's own waiting is by polling, which can starve a thread

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Sees one moment throughout."""
        with self._connect() as connection:
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
            )
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """On disk when the block ends."""
        with self._turn, self._connect() as connection:
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({WRITER_LOCK})"
            )
            yield connection
            connection.commit()

    def revision(self) -> str | None:
        with self.read() as connection:
            if not sa.inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def migrate(self) -> None:
        if self.revision() != REVISION:
            with self.write() as connection:
                upgrade(connection, REVISION, self.name)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connect(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.DatabaseError as error:
            if type(error) not in (sa.exc.OperationalError, sa.exc.DatabaseError):
                raise
            cause = str(error.orig).strip().splitlines()[0]
            raise Unavailable(f"{self.name}: {cause}. Check the database and its disk.") from error


def upgrade(connection: sa.Connection, revision: str, source: object) -> None:
    from alembic import command, config, util

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    try:
        command.upgrade(settings, revision)
    except util.CommandError as error:
        raise RoadpulseError(f"{source}: made by a newer Roadpulse ({error}). Update Roadpulse.") from error


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that knows ON CONFLICT."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def put(connection: sa.Connection, table: sa.Table, rows: list[dict[str, Any]]) -> None:
    """Inserts the rows, or updates the given columns of those whose key is there. No key may come twice."""
    if rows:
        statement = insert(connection, table)
        changes = {name: statement.excluded[name] for name in rows[0]}
        statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
        # With RETURNING, SQLAlchemy sends many rows a statement, which halves PostgreSQL's work.
        connection.execute(statement.returning(*table.primary_key), rows).close()


def count_up(connection: sa.Connection, name: str, by: int = 1) -> int:
    counters = tables.counters
    statement = insert(connection, counters).values(name=name, value=by)
    statement = statement.on_conflict_do_update(
        index_elements=["name"], set_={"value": counters.c.value + by}
    )
    return int(connection.execute(statement.returning(counters.c.value)).scalar_one())


def counter(connection: sa.Connection, name: str) -> int:
    return connection.scalar(sa.select(tables.counters.c.value).where(tables.counters.c.name == name)) or 0


def _engine(url: str) -> sa.Engine:
    if url.startswith("sqlite:///"):
        options = {"timeout": LONGEST_WAIT_S, "isolation_level": None}
        file = sa.URL.create("sqlite", database=url.removeprefix("sqlite:///"))
        engine = sa.create_engine(file, connect_args=options, max_overflow=-1)
        sa.event.listen(engine, "connect", _prepare_sqlite)
        return engine
    try:
        parts = sa.make_url(url)
        if parts.get_backend_name() not in ("postgres", "postgresql"):
            raise ValueError(url)
        return sa.create_engine(parts.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
    except (sa.exc.ArgumentError, ValueError) as error:
        raise RoadpulseError("The database's URL is not postgresql://USER:PASSWORD@HOST/NAME.") from error
    except ImportError as error:
        raise RoadpulseError("PostgreSQL needs a driver. Install Roadpulse's `postgres` extra.") from error


def _prepare_sqlite(connection: Any, _: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")

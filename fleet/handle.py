"""An open fleet: what every command, worker and query starts from."""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar, cast

from fleet.store.database import Database
from fleet.store.folder import Config, Folder, new_config
from roadpulse.errors import RoadpulseError

T = TypeVar("T")


class Fleet:
    """Safe to share between threads."""

    def __init__(self, folder: Folder, config: Config, database: Database) -> None:
        self.folder, self.config, self.database = folder, config, database
        self._kept: dict[str, tuple[object, Any]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def kept(self, name: str, version: object, make: Callable[[T | None], T]) -> T:
        """What `make` gave under this name. When the version changes, it is given that to make anew."""
        with self._locks.setdefault(name, threading.Lock()):
            old_version, value = self._kept.get(name, (None, None))
            if name not in self._kept or old_version != version:
                value = make(value)
                self._kept[name] = version, value
            return cast(T, value)

    def peek(self, name: str) -> Any:
        return self._kept[name][1]

    def keep(self, name: str, version: object, value: object) -> None:
        self._kept[name] = version, value


@contextmanager
def open_fleet(root: Path, *, create: bool = False, database: str = "") -> Iterator[Fleet]:
    """`database` is a PostgreSQL URL for a new fleet, which remembers it. The default is SQLite."""
    folder = Folder(root.absolute())
    is_new = not folder.config.exists()
    if is_new and not create:
        raise RoadpulseError(f"{root}: holds no server. Give --folder, or begin with `serve` or `init`.")
    if is_new:
        folder.make()
    else:
        folder.check_owner()
    config = new_config(database) if is_new else folder.read_config()
    if database and database != config.database:
        raise RoadpulseError(
            f"{folder.config}: names another database. Edit it, or move the data with `backup` and `restore`."
        )
    with closing(Database(folder.database_url(config))) as opened:
        if is_new:
            opened.revision()  # a database that cannot be reached is not remembered
            folder.write_config(config)
        opened.migrate()
        yield Fleet(folder, config, opened)

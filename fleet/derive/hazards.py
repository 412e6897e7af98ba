"""Making the broker's retained hazards agree with the database."""

import math
import threading
import time
from collections.abc import Callable

import msgspec
import sqlalchemy as sa

from fleet.defects import hazard_of
from fleet.derive.judging import decode_defect
from fleet.store.database import Database, counter
from fleet.store.tables import places, vehicles
from roadpulse.hazards import hazard_topic
from roadpulse.messages import topic


class Noticeboard:
    """It learns what the broker retains by subscribing, so it needs no memory across restarts of either."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._heard_lock = threading.Lock()
        self._heard: dict[str, bytes] = {}
        self._posted: dict[str, bytes] = {}
        self._version: int | None = None
        self._next_expiry_utc = math.inf
        self._is_new = True

    def heard(self, name: str, payload: bytes) -> None:
        """A hazard that the broker had retained."""
        with self._heard_lock:
            self._heard[name] = payload

    def reconnected(self) -> None:
        self._is_new = True

    def update(self, retain: Callable[[str, bytes], object]) -> None:
        with self._lock:
            is_new, self._is_new = self._is_new, False
            with self._heard_lock:
                heard, self._heard = self._heard, {}
            self._posted = heard if is_new else self._posted | heard
            if is_new or heard or time.time() >= self._next_expiry_utc:
                self._version = None
            with self._database.read() as connection:
                if (version := counter(connection, "changes")) == self._version:
                    return
                wanted = self._wanted(connection)
            for name, payload in (dict.fromkeys(self._posted, b"") | wanted).items():
                if self._posted.get(name) != payload:
                    retain(name, payload)
            self._posted, self._version = wanted, version

    def _wanted(self, connection: sa.Connection) -> dict[str, bytes]:
        """An empty message clears a topic, as it does those of a revoked vehicle."""
        current = sa.select(places.c.defect).where(places.c.hazard_until_utc > time.time())
        revoked = connection.scalars(sa.select(vehicles.c.name).where(vehicles.c.revoked))
        wanted = {topic(name, leaf): b"" for name in revoked for leaf in ("status", "model")}
        self._next_expiry_utc = math.inf
        for body in connection.scalars(current):
            if hazard := hazard_of(decode_defect(body)):
                wanted[hazard_topic(hazard.id)] = msgspec.json.encode(hazard)
                self._next_expiry_utc = min(self._next_expiry_utc, hazard.expires_utc)
        return wanted

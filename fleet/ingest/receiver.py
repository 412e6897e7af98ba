"""From the broker to the database, and receipts back. A receipt leaves only after the commit."""

import logging
import queue
import threading
import time
from collections.abc import Callable

import msgspec

from fleet.ingest.messages import LARGEST_STATUS_BYTES, Message, store_messages
from fleet.store.database import Database, Unavailable
from roadpulse.messages import topic

LARGEST_BATCH = 2000
GATHER_S, LONGEST_GATHER_S = 0.02, 1.0  # so that one commit serves many messages
RETRY_S = 2.0

log = logging.getLogger(__name__)


class Receiver:
    def __init__(self, database: Database, stopping: threading.Event) -> None:
        self._database, self._stopping = database, stopping
        self._queue: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._taken = self._done = 0
        self._gather_s = GATHER_S

    @property
    def is_idle(self) -> bool:
        return self._done == self._taken

    def take(self, name: str, payload: bytes, retained: bool) -> None:
        """For the network thread. Holding that up leaves a backlog with the broker, not in memory."""
        while self._queue.qsize() >= 2 * LARGEST_BATCH and not self._stopping.wait(GATHER_S):
            pass
        self._taken += 1
        self._queue.put(Message(name, payload[: LARGEST_STATUS_BYTES + 1], retained))

    def store_waiting(self, publish: Callable[[str, bytes], object], timeout_s: float) -> None:
        try:
            batch = [self._queue.get(timeout=timeout_s)]
        except queue.Empty:
            return
        if self._queue.qsize() < LARGEST_BATCH:
            time.sleep(self._gather_s)
        started_s = time.monotonic()
        batch += [self._queue.get() for _ in range(min(self._queue.qsize(), LARGEST_BATCH - 1))]
        try:
            self._store(batch, publish)
        finally:
            self._done += len(batch)
        # On a slow disk or a busy machine, commits then take no more than half of the time.
        self._gather_s = min(max(time.monotonic() - started_s, GATHER_S), LONGEST_GATHER_S)

    def _store(self, batch: list[Message], publish: Callable[[str, bytes], object]) -> None:
        while True:
            try:
                with self._database.write() as connection:
                    receipts = store_messages(connection, batch)
                break
            except Unavailable as error:
                log.warning("%s", error)
                if self._stopping.wait(RETRY_S):
                    return
        for vehicle, receipt in receipts:
            publish(topic(vehicle, "receipt"), msgspec.json.encode(receipt))

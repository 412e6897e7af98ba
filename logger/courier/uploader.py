"""Uploads closed drives on a thread of its own, a file at a time, so that a cut costs at most one."""

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Literal

from logger.courier.ledger import Entry
from logger.courier.privacy import Privacy
from roadpulse.archive import Archive, RefusedError, UnreachableError, file_digests
from roadpulse.drive import INFO_NAME, chunk_paths, read_info
from roadpulse.errors import RoadpulseError
from roadpulse.settings import Settings

RETRY_S = 15.0  # the network may be there for only a few minutes a day
HURRIED_RETRY_S = 2.0
DRIVE_RETRY_S = 3600.0
EMPTY_DIGEST = hashlib.sha256().hexdigest()

Copy = Literal["redacted", "whole"]
log = logging.getLogger(__name__)


class Uploader:
    """The courier's thread calls `step`, and alone touches the ledgers."""

    def __init__(self, settings: Settings, privacy: Privacy, wake: Callable[[], None]) -> None:
        self.waiting: deque[Entry] = deque()
        self.unreachable = False
        self._settings, self._privacy, self._wake = settings, privacy, wake
        self._refusal: str | None = None
        self._set_aside: dict[str, tuple[float, str]] = {}  # until when, and why
        self._tried_s = -RETRY_S
        self._cancelled = threading.Event()
        self._current: Entry | None = None
        self._outcomes: deque[Copy | Exception] = deque()

    @property
    def settled(self) -> bool:
        return self._current is None and (self._refusal is not None or self._next() is None)

    def faults(self) -> list[str]:
        return [self._refusal] if self._refusal else [why for _, why in self._set_aside.values()][:1]

    def take_stock(self, entries: list[Entry]) -> None:
        """Labelled drives go first, since the time may not suffice for all."""
        ledgers = ((entry, entry.ledger) for entry in entries)
        due = [e for e, ledger in ledgers if ledger.uploaded == "no" and not ledger.samples_given_up]
        self.waiting = deque(sorted(due, key=lambda entry: not entry.ledger.labelled))
        names = {entry.name for entry in due}
        self._set_aside = {name: why for name, why in self._set_aside.items() if name in names}

    def step(self, hurry: bool) -> None:
        if self._current and self._outcomes:
            self._conclude(self._current, self._outcomes.popleft())
            self._current = None
        pause_s = (HURRIED_RETRY_S if hurry else RETRY_S) if self.unreachable or self._refusal else 0
        if self._current is None and time.monotonic() >= self._tried_s + pause_s and (entry := self._next()):
            self._current = entry
            threading.Thread(target=self._work, args=[entry], name="upload", daemon=True).start()

    def cancel(self) -> None:
        self._cancelled.set()

    def _next(self) -> Entry | None:
        now_s = time.monotonic()
        for entry in self.waiting:
            if entry.ledger.classified and now_s >= self._set_aside.get(entry.name, (0, ""))[0]:
                if _is_open(entry):  # classifying gave up on it early
                    continue
                return entry
        return None

    def _conclude(self, entry: Entry, outcome: Copy | Exception) -> None:
        self._tried_s = time.monotonic()
        self.unreachable = isinstance(outcome, UnreachableError)
        self._refusal = str(outcome) if isinstance(outcome, RefusedError) else None
        if not isinstance(outcome, Exception):
            entry.ledger.uploaded = outcome
            entry.save()
            self.take_stock(list(self.waiting))
        elif not self.unreachable and not self._refusal:
            log.warning("Drive %s could not be uploaded: %s", entry.name, outcome)
            cause = outcome if isinstance(outcome, RoadpulseError) else "See the log."
            why = f"Drive {entry.name} could not be uploaded. {cause}"
            self._set_aside[entry.name] = (self._tried_s + DRIVE_RETRY_S, why)

    def _work(self, entry: Entry) -> None:
        try:
            with Archive(self._settings.server) as archive:
                self._outcomes.append(self._upload(archive, entry))
        except Exception as error:  # one bad drive must not block the rest
            self._outcomes.append(error)
        self._wake()

    def _upload(self, archive: Archive, entry: Entry) -> Copy:
        info = read_info(entry.folder)
        place = (self._settings.vehicle, info.id)
        stored = archive.stored(*place)
        self.unreachable = False
        if not stored.complete:
            anything = bool(stored.files)
            for path in chunk_paths(entry.folder):
                if self._cancelled.is_set():
                    raise UnreachableError("The upload was cancelled.")
                if path.name not in stored.files and (data := self._privacy.chunk(path.read_bytes())):
                    archive.put(*place, path.name, data)
                    anything = True
            if anything:
                archive.put(*place, INFO_NAME, (entry.folder / INFO_NAME).read_bytes())
            stored = archive.stored(*place)
        # Only the server's own hashes of the very same bytes make a verified copy.
        ours = {name: digest for name, digest in file_digests(entry.folder).items() if digest != EMPTY_DIGEST}
        return "whole" if stored.complete and ours.items() <= stored.files.items() else "redacted"


def _is_open(entry: Entry) -> bool:
    try:
        return entry.ledger.failure is not None and read_info(entry.folder).ended is None
    except (OSError, RoadpulseError):
        return True

"""What the courier has done with each drive. It is kept in the drive's folder, beside the findings."""

import logging
import time
from pathlib import Path
from typing import Literal

import msgspec

from logger.paths import Paths
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file
from roadpulse.formats import decode
from roadpulse.messages import DriveTotals

FORMAT = 1
LEDGER_NAME = "courier.json"
FINDINGS_NAME = "findings.jsonl"
RELIST_S = 5.0

log = logging.getLogger(__name__)


class Ledger(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    model: str  # pinned when the drive is first seen
    zones_tag: str = ""  # of the privacy zones under which the findings are counted and numbered
    classified: bool = False  # the findings file is final and durable
    failure: str | None = None  # why classifying stopped early
    findings: int = 0  # those that may leave the car
    sent: int = 0  # the highest unbroken sequence number that was confirmed
    totals: DriveTotals | None = None
    labelled: bool = True  # until the whole drive has been read and shows no press
    uploaded: Literal["no", "redacted", "whole"] = "no"
    samples_given_up: bool = False

    @property
    def run(self) -> str:
        return self.model + self.zones_tag


class Entry:
    """One drive on the card."""

    def __init__(self, folder: Path, ledger: Ledger) -> None:
        self.folder, self.name, self.ledger = folder, folder.name, ledger

    @property
    def findings_path(self) -> Path:
        return self.folder / FINDINGS_NAME

    @property
    def unsent(self) -> int:
        return max(0, self.ledger.findings - self.ledger.sent)

    def save(self) -> None:
        """A ledger that falls behind costs only work done twice, so a full card stops nothing here."""
        try:
            replace_file(self.folder / LEDGER_NAME, msgspec.json.encode(self.ledger))
        except OSError as error:
            log.warning("%s", error)


class Shelf:
    """Every drive, by folder name and oldest first. Each ledger is read once."""

    def __init__(self, paths: Paths) -> None:
        self.entries: dict[str, Entry] = {}
        self._paths = paths
        self._stamp: tuple[int, int] | None = None
        self._listed_s = 0.0

    @property
    def newest(self) -> Entry | None:
        return next(reversed(self.entries.values()), None)

    def in_turn(self) -> list[Entry]:
        """The newest drive goes first, then the rest in order."""
        entries = list(self.entries.values())
        return entries[-1:] + entries[:-1]

    def refresh(self, model: str, force: bool = False) -> bool:
        """Pins `model` to each new drive. Says whether any came or went; usually costs one stat."""
        stat = self._paths.drives.stat()
        stamp = (stat.st_mtime_ns, stat.st_nlink)
        if stamp == self._stamp and not force and time.monotonic() < self._listed_s + RELIST_S:
            return False
        self._stamp, self._listed_s = stamp, time.monotonic()
        names = self._paths.drive_names()
        if names == list(self.entries):
            return False
        self.entries = {name: self.entries.get(name) or self._open(name, model) for name in names}
        return True

    def _open(self, name: str, model: str) -> Entry:
        folder = self._paths.drives / name
        try:
            entry = Entry(folder, decode((folder / LEDGER_NAME).read_bytes(), Ledger, FORMAT, folder))
        except (OSError, RoadpulseError):  # new, or lost: all that it held can be found out again
            entry = Entry(folder, Ledger(model=model))
            entry.save()
        if not entry.ledger.classified:
            entry.ledger.findings = 0  # the run starts again
        return entry

"""Publishes findings from their files through a small window, until each is confirmed.

With a server only its receipt confirms: a broker acknowledges even what its full queue then drops.
"""

import logging
import time
from collections.abc import Callable, Iterator
from itertools import islice

import msgspec

from logger.courier.ledger import Entry, Shelf
from logger.courier.privacy import Privacy
from roadpulse.findings import Finding, decode_finding
from roadpulse.messages import Receipt

IN_FLIGHT = 20  # published, and not yet acknowledged by the broker
WINDOW = 100  # of one drive: published, and not yet confirmed
DRIVES_AT_ONCE = 3
PATIENCE_S = 10.0  # for a receipt; it doubles while the server is silent
LONGEST_PATIENCE_S = 160.0
SAVE_S = 30.0

log = logging.getLogger(__name__)


class _Run:
    """How far one drive's findings have been published."""

    def __init__(self, entry: Entry) -> None:
        self.entry, self.name = entry, entry.ledger.run
        self.published = self.saved = entry.ledger.sent
        self.silent = False  # a receipt is overdue
        self.patience_s = PATIENCE_S
        self.heard_s = self.saved_s = time.monotonic()
        self._place = (0, 0, 0)  # so many outgoing findings were in so many lines and bytes

    def read(self, after: int, privacy: Privacy) -> Iterator[Finding]:
        """Those that may leave, numbered without holes."""
        number, lines, offset = self._place if self._place[0] <= after else (0, 0, 0)
        with self.entry.findings_path.open("rb") as file:
            file.seek(offset)
            for line in file:
                lines, offset, stored = lines + 1, offset + len(line), decode_finding(line)
                if stored.sequence != lines:
                    raise ValueError("findings are missing")
                if finding := privacy.finding(stored):
                    number += 1
                    self._place = (number, lines, offset)
                    if number > after:
                        yield msgspec.structs.replace(finding, id=f"{finding.drive}/{self.name}/{number}")


class Outbox:
    """`publish` gives the message's id, which comes back in `acknowledged`."""

    def __init__(
        self, shelf: Shelf, privacy: Privacy, publish: Callable[[Finding], int], needs_receipts: bool
    ) -> None:
        self._shelf, self._publish, self._needs_receipts = shelf, publish, needs_receipts
        self._privacy = privacy
        self._runs: dict[str, _Run] = {}
        self._by_drive: dict[str, Entry] = {}
        self._flying: dict[int, tuple[_Run, int]] = {}
        self.damaged: list[Entry] = []  # whose findings must be made again

    @property
    def unsent(self) -> int:
        return sum(run.entry.unsent for run in self._runs.values())

    @property
    def settled(self) -> bool:
        """All is confirmed, or the server does not answer."""
        return all(run.silent or not run.entry.unsent for run in self._runs.values())

    def take_stock(self) -> None:
        """After the shelf has changed."""
        entries = self._shelf.in_turn()
        self._by_drive = {entry.name.partition("-")[2]: entry for entry in entries}
        self._runs = {
            entry.name: self._runs.get(entry.name) or _Run(entry)
            for entry in entries
            if entry.unsent or not entry.ledger.classified
        }

    def start_over(self, entry: Entry) -> _Run:
        """From what the ledger calls sent."""
        self._runs[entry.name] = _Run(entry)
        return self._runs[entry.name]

    def reconnected(self) -> None:
        """Receipts are not kept for a car that is away, so it asks at once."""
        for run in self._runs.values():
            run.heard_s, run.patience_s = time.monotonic() - PATIENCE_S, PATIENCE_S

    def acknowledged(self, message_id: int) -> None:
        run, _ = self._flying.pop(message_id, (None, 0))
        if run and not self._needs_receipts and run is self._runs.get(run.entry.name):
            earlier = [number - 1 for other, number in self._flying.values() if other is run]
            run.entry.ledger.sent = min([run.published, *earlier])

    def receipt(self, receipt: Receipt) -> None:
        entry = self._by_drive.get(receipt.drive)
        if not self._needs_receipts or entry is None or receipt.run != entry.ledger.run:
            return
        ledger = entry.ledger
        sequence = max(0, min(receipt.sequence, ledger.findings) if ledger.classified else receipt.sequence)
        if sequence == ledger.sent:
            return
        run = self._runs.setdefault(entry.name, _Run(entry))
        # A lower number comes from a server that was restored from a backup.
        resume = run.silent or sequence < ledger.sent
        run.published = sequence if resume else max(run.published, sequence)
        ledger.sent = sequence
        run.silent, run.patience_s, run.heard_s = False, PATIENCE_S, time.monotonic()

    def step(self) -> None:
        """While connected."""
        places, silent = DRIVES_AT_ONCE, 0
        for run in list(self._runs.values()):
            if not places or len(self._flying) >= IN_FLIGHT:
                break
            if run.name != run.entry.ledger.run:
                run = self.start_over(run.entry)
            if run.entry.unsent:
                try:
                    if run.entry.ledger.zones_tag != self._privacy.tag:
                        run = self._number_anew(run.entry)
                    # If the server is away, each further drive only knocks.
                    self._advance(run, WINDOW if silent < DRIVES_AT_ONCE or run.entry.ledger.sent else 1)
                except (OSError, ValueError, msgspec.DecodeError) as error:
                    log.warning("%s: %s", run.entry.findings_path, error)
                    self.damaged.append(self._runs.pop(run.entry.name).entry)
                places, silent = places - (not run.silent), silent + run.silent

    def save(self, everything: bool = False) -> None:
        for run in list(self._runs.values()):
            done = run.entry.ledger.classified and not run.entry.unsent
            due = everything or done or time.monotonic() > run.saved_s + SAVE_S
            if due and run.saved != run.entry.ledger.sent:
                run.saved, run.saved_s = run.entry.ledger.sent, time.monotonic()
                run.entry.save()
            if done:
                del self._runs[run.entry.name]

    def _advance(self, run: _Run, window: int) -> None:
        ledger, now_s = run.entry.ledger, time.monotonic()
        if run.published <= ledger.sent:
            run.heard_s = now_s
        elif self._needs_receipts and now_s >= run.heard_s + run.patience_s:
            # One finding asks where the server stands. Its answer reopens the window.
            run.patience_s = min(2 * run.patience_s, LONGEST_PATIENCE_S) if run.silent else PATIENCE_S
            run.silent, run.heard_s = True, now_s
            self._send(run, ledger.sent, 1)
        # Other subscribers still get the live drive while the server is away.
        limit = ledger.findings if run.silent and not ledger.classified else ledger.sent + window
        count = min(min(limit, ledger.findings) - run.published, IN_FLIGHT - len(self._flying))
        if count > 0:
            self._send(run, run.published, count)
            run.published += count

    def _number_anew(self, entry: Entry) -> _Run:
        """The zones have changed since it was classified."""
        count = sum(1 for _ in _Run(entry).read(0, self._privacy))
        entry.ledger.zones_tag, entry.ledger.findings, entry.ledger.sent = self._privacy.tag, count, 0
        entry.save()
        return self.start_over(entry)

    def _send(self, run: _Run, after: int, count: int) -> None:
        findings = list(islice(run.read(after, self._privacy), count))
        if len(findings) < count:
            raise ValueError("findings are missing")
        for finding in findings:
            self._flying[self._publish(finding)] = (run, finding.sequence)

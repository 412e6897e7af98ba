"""Keeps room on the card by giving up what costs least to lose."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress

from logger.courier.ledger import Entry, Shelf
from logger.paths import Paths
from roadpulse.archive import drive_digest, file_digests
from roadpulse.drive import chunk_paths

RESERVE_BYTES = 300_000_000  # about 19 hours of recording
LAST_RESERVE_BYTES = 50_000_000  # only for this do unsent findings go
SEARCH_AGAIN_S = 30.0  # a search reads every marker

log = logging.getLogger(__name__)


class Card:
    def __init__(self, paths: Paths, shelf: Shelf, has_broker: bool) -> None:
        self._paths, self._shelf, self._has_broker = paths, shelf, has_broker
        self.faults: list[str] = []
        self._search_s = 0.0

    def make_room(self) -> bool:
        """Gives up at most one thing, to keep the turn short. Says whether it did."""
        free_bytes = shutil.disk_usage(self._paths.state).free
        if free_bytes < RESERVE_BYTES and time.monotonic() >= self._search_s:
            for entry, whole in self._cheapest_first(desperate=free_bytes < LAST_RESERVE_BYTES):
                try:
                    self._give_up(entry, whole)
                except OSError as error:
                    log.warning("%s", error)
                else:
                    return True
            self._search_s = time.monotonic() + SEARCH_AGAIN_S
        full = "The card is nearly full of drives that have no copy. Fetch them with `trainer pull`."
        self.faults = [full] if free_bytes < RESERVE_BYTES else []
        return False

    def _cheapest_first(self, desperate: bool) -> Iterator[tuple[Entry, bool]]:
        """Each drive that may go, and whether its findings go too. Within a rank, the oldest is first."""
        # The newest stays: it may be open, and the recorder numbers on from it.
        entries = [entry for entry in list(self._shelf.entries.values())[:-1] if entry.ledger.classified]
        bare = [entry for entry in entries if entry.ledger.samples_given_up]
        yield from ((entry, True) for entry in bare if not self._owes_findings(entry))
        full = [entry for entry in entries if not entry.ledger.samples_given_up]
        yield from ((entry, not self._owes_findings(entry)) for entry in full if self._copied(entry))
        unlabelled = [entry for entry in full if not self._labelled(entry)]
        unlabelled.sort(key=lambda entry: entry.ledger.uploaded == "no")
        yield from ((entry, not self._owes_findings(entry)) for entry in unlabelled)
        if desperate:
            yield from ((entry, True) for entry in bare)

    def _labelled(self, entry: Entry) -> bool:
        return entry.ledger.labelled or (self._paths.drives / f"{entry.name}.labels.csv").exists()

    def _owes_findings(self, entry: Entry) -> bool:
        return self._has_broker and entry.unsent > 0

    def _copied(self, entry: Entry) -> bool:
        if entry.ledger.uploaded == "whole":
            return True
        try:
            marker = (self._paths.copied / entry.name).read_bytes()
            return marker.strip() == drive_digest(file_digests(entry.folder)).encode()
        except OSError:
            return False

    def _give_up(self, entry: Entry, whole: bool) -> None:
        log.warning(
            "The card is filling: giving up %s %s.", "drive" if whole else "the samples of", entry.name
        )
        # Noted first, so that what a power cut leaves of it is never taken for the whole drive.
        entry.ledger.samples_given_up = True
        entry.save()
        for path in chunk_paths(entry.folder):
            path.unlink()
        if whole:
            shutil.rmtree(entry.folder)
            with suppress(OSError):
                (self._paths.copied / entry.name).unlink()

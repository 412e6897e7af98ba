"""Shares the time between the live drive and those that wait, and remembers the calibration."""

import logging
import time
from contextlib import suppress

import msgspec

from logger.courier.follower import Follower
from logger.courier.ledger import Entry, Shelf
from logger.courier.models import Models
from logger.courier.privacy import Privacy
from logger.paths import Paths
from roadpulse.drive import INFO_NAME
from roadpulse.errors import RoadpulseError
from roadpulse.files import replace_file

CALIBRATION_FORMAT = 1
REMEMBER_S = 60.0
RETRY_S = 30.0
RECENT_DRIVES = 2  # whose failure still shows as a fault

log = logging.getLogger(__name__)


class Classifier:
    def __init__(self, paths: Paths, shelf: Shelf, models: Models, privacy: Privacy) -> None:
        self._paths, self._shelf, self._models, self._privacy = paths, shelf, models, privacy
        self.waiting: list[Entry] = []
        self._followers: dict[str, Follower] = {}
        self._troubles: dict[str, tuple[float, str]] = {}  # when to try again, and why
        self._made_again: set[str] = set()
        self._calibrated_by = ""
        self._remembered_s = time.monotonic()

    def take_stock(self) -> None:
        """After the shelf has changed."""
        entries = self._shelf.in_turn()
        self.waiting = [entry for entry in entries if not entry.ledger.classified]
        names = {entry.name for entry in self.waiting}
        self._followers = {name: follower for name, follower in self._followers.items() if name in names}
        self._troubles = {name: trouble for name, trouble in self._troubles.items() if name in names}
        done = [entry.name for entry in entries if entry.ledger.classified and entry.ledger.findings]
        self._calibrated_by = max([self._calibrated_by, *done])

    def make_again(self, entry: Entry) -> None:
        """Its findings file cannot be read. Without the samples, or at a second time, the rest is lost."""
        self._followers.pop(entry.name, None)
        ledger = entry.ledger
        if ledger.samples_given_up or entry.name in self._made_again:
            ledger.findings = ledger.sent
            self._give_up(entry, RoadpulseError("Its findings are damaged."))
        else:
            self._made_again.add(entry.name)
            ledger.classified, ledger.findings = False, 0
            entry.save()

    def faults(self) -> list[str]:
        recent = zip(range(RECENT_DRIVES), reversed(self._shelf.entries.values()), strict=False)
        failures = [entry.ledger.failure for _, entry in recent if entry.ledger.failure]
        return failures + [why for _, why in self._troubles.values()][:1]

    def step(self) -> bool:
        """Advances the newest drive and one other. Says whether there may be more to do at once."""
        busy = False
        for entry in self.waiting:
            if self._advance(entry):
                busy = True
                if entry is not self._shelf.newest:
                    break
        self.waiting = [entry for entry in self.waiting if not entry.ledger.classified]
        return busy

    def _advance(self, entry: Entry) -> bool:
        if time.monotonic() < self._troubles.get(entry.name, (0.0, ""))[0]:
            return False
        try:
            if entry.name not in self._followers:
                if entry is self._shelf.newest and not (entry.folder / INFO_NAME).exists():
                    return False  # the recorder is still making it
                self._followers[entry.name] = self._start(entry)
            follower = self._followers[entry.name]
            busy = follower.step()
            if entry.ledger.classified or time.monotonic() > self._remembered_s + REMEMBER_S:
                self._remember(follower)
            self._troubles.pop(entry.name, None)
        except OSError as error:  # a full card, say, which may pass
            self._followers.pop(entry.name, None)
            why = f"Drive {entry.name} waits to be classified: {error.strerror}. Check the card."
            self._troubles[entry.name] = (time.monotonic() + RETRY_S, why)
            return False
        except Exception as error:  # one bad drive must not block the rest
            log.exception("Drive %s could not be classified.", entry.name)
            self._give_up(entry, error)
            busy = True
        if entry.ledger.classified:
            self._followers.pop(entry.name, None)
        return busy

    def _start(self, entry: Entry) -> Follower:
        if not (entry.folder / INFO_NAME).exists():
            raise RoadpulseError(f"It has no {INFO_NAME}.")
        try:
            model = self._models.load(entry.ledger.model)
        except (OSError, RoadpulseError):  # as when an update has brought another starter: a new run
            model = self._models.current
            entry.ledger.model, entry.ledger.sent = model.id, 0
            entry.save()
        return Follower(entry, model, self._privacy)

    def _give_up(self, entry: Entry, error: Exception) -> None:
        """Its findings so far still go out, and its samples count as labelled, since nobody knows."""
        # Another library's message may quote a row, and faults are published.
        cause = str(error) if isinstance(error, RoadpulseError) else f"See the log ({type(error).__name__})."
        entry.ledger.classified = True
        entry.ledger.failure = f"Drive {entry.name} is recorded but could not be classified. {cause}"
        entry.save()

    def _remember(self, follower: Follower) -> None:
        self._remembered_s = time.monotonic()
        calibration = follower.pipeline.frontend.calibration
        if follower.entry.name >= self._calibrated_by and calibration.state != "unknown":
            self._calibrated_by = follower.entry.name
            stored = {"format": CALIBRATION_FORMAT, **msgspec.structs.asdict(calibration)}
            with suppress(OSError):  # the next drive then learns it again
                replace_file(self._paths.calibration, msgspec.json.encode(stored))

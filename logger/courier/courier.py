"""The courier's loop: each turn gives every part a short step."""

import logging
import threading
import time
from collections.abc import Sequence
from importlib.metadata import version

from logger.courier.card import Card
from logger.courier.classifier import Classifier
from logger.courier.clock import RECORDER_START_S, clock_is_set, needs_clock
from logger.courier.ledger import Shelf
from logger.courier.link import Link
from logger.courier.models import Models
from logger.courier.privacy import Privacy, card_secret
from logger.courier.uploader import Uploader
from logger.health import CourierHealth, RecorderHealth, read_fresh_health, write_health
from logger.paths import Paths
from roadpulse.errors import RoadpulseError
from roadpulse.messages import Status
from roadpulse.settings import Settings
from roadpulse.signing import public_key

TURN_S = 0.25
CHORES_S = 1.0
NETWORK_PATIENCE_S = 30.0  # after the ignition goes off, for WiFi to be found and joined

log = logging.getLogger(__name__)


class Courier:
    """Follows the drives on a thread of its own while it is entered. `mistakes` are shown as faults."""

    def __init__(self, paths: Paths, settings: Settings, mistakes: Sequence[str] = ()) -> None:
        for folder in (paths.drives, paths.runtime, paths.resend):
            folder.mkdir(parents=True, exist_ok=True)
        self.health = CourierHealth(monotonic_s=time.monotonic())
        self._paths, self._settings, self._mistakes = paths, settings, list(mistakes)
        self._thread = threading.Thread(target=self._run, name="courier", daemon=True)
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._waiters: list[threading.Event] = []
        self._started_s, self._chores_s = time.monotonic(), 0.0
        self._software = version("roadpulse")
        self._recorder: RecorderHealth | None = None
        self._leaving_s: float | None = None
        self._clock_set = False

        secret = card_secret(paths)
        self._privacy = Privacy(settings.privacy_zones, secret)
        self._shelf, self._models = Shelf(paths), Models(paths)
        self._classifier = Classifier(paths, self._shelf, self._models, self._privacy)
        self._card = Card(paths, self._shelf, has_broker=bool(settings.broker.url))
        self._uploader = Uploader(settings, self._privacy, self._wake.set)
        self._link: Link | None = None
        if not all(map(public_key, settings.trusted_keys)):
            self._mistakes.append(f"{paths.settings}: a trusted key is damaged. Run `trainer setup` again.")
        try:
            if settings.broker.url:
                self._link = Link(settings, self._shelf, self._privacy, secret, self._offer, self._wake.set)
        except RoadpulseError as error:
            self._mistakes.append(str(error))

    def __enter__(self) -> "Courier":
        self._models.take_from_boot()
        self._shelf.refresh(self._models.current.id)
        self._take_stock()
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._wake.set()
        self._uploader.cancel()
        self._thread.join()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def wait_until_idle(self, timeout_s: float) -> CourierHealth:
        """Until retained messages are in, and all on disk is classified and sent or cannot be."""
        idle, deadline_s = threading.Event(), time.monotonic() + timeout_s
        self._waiters.append(idle)
        self._wake.set()
        while not idle.wait(min(TURN_S, timeout_s)) and time.monotonic() < deadline_s:
            if not self.alive:
                raise RuntimeError("The courier's thread has ended.")
        return self.health

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._wake.clear()
                if not self._turn():
                    self._wake.wait(TURN_S)
        finally:
            if self._link:
                self._link.stop(self._status())

    def _turn(self) -> bool:
        """Says whether there is more to do at once."""
        waiters = list(self._waiters)  # only those who asked before this turn looked at the disk
        chores = bool(waiters) or time.monotonic() >= self._chores_s + CHORES_S
        if chores:
            self._chores_s = time.monotonic()
            self._listen_to_recorder()
            self._take_requests()
        if self._shelf.refresh(self._models.current.id, force=bool(waiters)):
            self._take_stock()
        busy = self._classifier.step()
        if chores and self._card.make_room():
            self._shelf.refresh(self._models.current.id, force=True)
            self._take_stock()
            busy, self._chores_s = True, 0.0
        if self._may_upload():
            self._uploader.step(hurry=bool(waiters) or self._leaving_s is not None)
        if self._link:
            self._communicate(
                self._link, chores, at_once=not busy and (bool(waiters) or not self._recorder_busy())
            )
        if chores:
            self._tell_health(busy)
        if waiters and not busy and self._delivered(patient=False):
            for waiter in waiters:
                self._waiters.remove(waiter)
                waiter.set()
        return busy

    def _communicate(self, link: Link, chores: bool, at_once: bool) -> None:
        if chores and self._may_reach(self._settings.broker.url):
            link.start(self._status())
        link.receive()
        if chores:
            link.outbox.save()
        if chores or (link.connected and not link.reported):
            link.report(self._status(), at_once and link.outbox.settled)
        link.send()
        while link.outbox.damaged:
            self._classifier.make_again(link.outbox.damaged.pop())
            self._take_stock()

    def _take_stock(self) -> None:
        self._classifier.take_stock()
        if self._link:
            self._link.outbox.take_stock()
        if self._settings.server.url:
            self._uploader.take_stock(list(self._shelf.entries.values()))
        needed = [*self._classifier.waiting, *filter(None, [self._shelf.newest])]
        self._models.keep_only(entry.ledger.model for entry in needed)

    def _offer(self, message: bytes) -> None:
        if self._shelf.refresh(self._models.current.id, force=True):  # a drive under way keeps its model
            self._take_stock()
        self._models.offer(message, self._settings)

    def _take_requests(self) -> None:
        requests = list(self._paths.resend.glob("*"))
        for request in requests:
            if entry := self._shelf.entries.get(request.name):
                entry.ledger.sent, entry.ledger.uploaded = 0, "no"
                if entry.ledger.failure and not entry.ledger.samples_given_up:
                    entry.ledger.classified, entry.ledger.failure, entry.ledger.findings = False, None, 0
                    entry.ledger.model = self._models.current.id  # its own may have been the cause
                entry.save()
                if self._link:
                    self._link.outbox.start_over(entry)
            request.unlink()
        if requests:
            self._take_stock()

    def _listen_to_recorder(self) -> None:
        now_s = time.monotonic()
        health = read_fresh_health(self._paths.recorder_health, RecorderHealth)
        running = health and health.state != "stopped"
        self._recorder = health if running else None
        leaving = self._recorder is not None and self._recorder.state == "leaving"
        self._leaving_s = (self._leaving_s or now_s) if leaving else None
        self._clock_set = self._clock_set or clock_is_set(self._recorder, now_s - self._started_s)

    def _recorder_busy(self) -> bool:
        return self._recorder is not None and self._recorder.state == "recording"

    def _may_reach(self, url: str) -> bool:
        return self._clock_set or not needs_clock(url)

    def _may_upload(self) -> bool:
        return not self._privacy.holds_all and self._may_reach(self._settings.server.url)

    def _delivered(self, patient: bool) -> bool:
        """All is sent, or cannot be. `patient` still hopes for a network, or for the time."""
        if not (self._may_reach(self._settings.broker.url) and self._may_reach(self._settings.server.url)):
            patient |= time.monotonic() < self._started_s + RECORDER_START_S + 2 * CHORES_S
        link, uploader = self._link, self._uploader
        published = not link or link.settled or link.connection.refused or (link.unreachable and not patient)
        stuck = uploader.unreachable or not self._may_upload()
        return published and (uploader.settled or self._privacy.holds_all or (stuck and not patient))

    def _faults(self) -> list[str]:
        """Being out of reach is none."""
        refusal = self._link.connection.problem if self._link and self._link.connection.refused else None
        parts = self._models.faults + self._classifier.faults() + self._uploader.faults() + self._card.faults
        return self._mistakes + ([refusal] if refusal else []) + parts

    def _tell_health(self, busy: bool) -> None:
        now_s, newest, faults = time.monotonic(), self._shelf.newest, self._faults()
        for fault in faults:
            if fault not in self.health.faults:
                log.warning("%s", fault)
        # Before the ignition has gone off, a missing network must not count as one that was looked for.
        patient = self._recorder is not None and now_s < (self._leaving_s or now_s) + NETWORK_PATIENCE_S
        idle = newest and newest.ledger.classified and not busy and self._delivered(patient)
        self.health = CourierHealth(
            monotonic_s=now_s,
            idle_after=newest.name if newest and idle else None,
            faults=faults,
            model=self._models.current.id,
            broker_connected=self._link.connected if self._link else None,
            unsent_findings=self._link.outbox.unsent if self._link else 0,
            unsent_drives=sum(entry.ledger.classified for entry in self._uploader.waiting),
        )
        write_health(self._paths.courier_health, self.health)

    def _status(self) -> Status:
        newest = self._shelf.newest
        running = newest.ledger.model if newest else None
        return Status(
            software=self._software,
            recording=self._recorder_busy(),
            faults=list(dict.fromkeys(self._faults() + (self._recorder.faults if self._recorder else []))),
            unsent_findings=self._link.outbox.unsent if self._link else 0,
            last_drive=newest.ledger.totals if newest else None,
            model=self._models.summary(running),
            shipment=self._models.shipment(running),
            serial=self._models.serial,
        )

"""The car's side of the broker. Paho's thread only queues what arrives; the courier's thread acts on it."""

import hashlib
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from logger.courier.ledger import Shelf
from logger.courier.outbox import Outbox
from logger.courier.privacy import Privacy
from roadpulse.findings import Finding, encode_finding
from roadpulse.messages import Receipt, Status, topic
from roadpulse.mqtt import Connection
from roadpulse.settings import Settings

STATUS_S = 30.0  # between two that differ only in their counts


class Link:
    def __init__(
        self,
        settings: Settings,
        shelf: Shelf,
        privacy: Privacy,
        secret: bytes,
        on_model: Callable[[bytes], None],
        wake: Callable[[], None],
    ) -> None:
        self._vehicle, self._privacy, self._on_model, self._wake = settings.vehicle, privacy, on_model, wake
        self.outbox = Outbox(shelf, privacy, self._publish, needs_receipts=bool(settings.server.url))
        self._arrivals: deque[Callable[[], None]] = deque()
        self._started = self._ready = False
        self._status: Status | None = None
        self._status_s = 0.0
        self._status_id: int | None = None  # until it is acknowledged
        # Its own for each card, or two cars of one name would throw each other off the broker.
        client_id = f"roadpulse-{settings.vehicle}-{hashlib.sha256(secret).hexdigest()[:8]}"
        self.connection = Connection(
            settings.broker,
            client_id,
            [topic(settings.vehicle, leaf) for leaf in ("model", "receipt")],
            on_message=lambda message: self._later(self._receive, message.topic, message.payload),
            on_ready=lambda: self._later(self._reconnected),
        )
        self._client = self.connection.client
        self._client.on_publish = lambda client, data, mid, *_: self._later(self._acknowledged, mid)

    @property
    def connected(self) -> bool:
        return self._ready and self.connection.problem is None

    @property
    def unreachable(self) -> bool:
        return not self._started or (
            self.connection.answered.is_set() and self.connection.problem is not None
        )

    @property
    def reported(self) -> bool:
        """Since the connection was made."""
        return self._status is not None

    @property
    def settled(self) -> bool:
        sent = self._privacy.holds_all or self.outbox.settled
        return self.connected and not self._arrivals and self._status_id is None and sent

    def start(self, status: Status) -> None:
        if not self._started:
            self._leave_will(status)
            self.connection.start()
            self._started = True

    def stop(self, status: Status) -> None:
        if self.connected:
            with suppress(RuntimeError):  # the connection has just gone, and the will speaks instead
                self._client.publish(*self._offline(status), qos=1, retain=True).wait_for_publish(2)
        if self._started:
            self.connection.stop()
        self.receive()
        self.outbox.save(everything=True)

    def receive(self) -> None:
        while self._arrivals:
            self._arrivals.popleft()()

    def send(self) -> None:
        if self.connected and self.reported and not self._privacy.holds_all:
            self.outbox.step()

    def report(self, status: Status, at_once: bool) -> None:
        """A status goes before any finding, since it tells the server about the model."""
        if status == self._status or not self.connected or self._status_id is not None:
            return
        counts_only = self._status and _without_counts(status) == _without_counts(self._status)
        if at_once or not counts_only or time.monotonic() > self._status_s + STATUS_S:
            self._status, self._status_s = status, time.monotonic()
            payload = msgspec.json.encode(status)
            self._status_id = self._client.publish(topic(self._vehicle, "status"), payload, 1, True).mid
            self._leave_will(status)

    def _offline(self, status: Status) -> tuple[str, bytes]:
        offline = msgspec.structs.replace(status, online=False, recording=False)
        return topic(self._vehicle, "status"), msgspec.json.encode(offline)

    def _leave_will(self, status: Status) -> None:
        """For the next connection. It will be out of date, which the server tells by its lack of a model."""
        self._client.will_set(*self._offline(msgspec.structs.replace(status, model=None)), qos=1, retain=True)

    def _publish(self, finding: Finding) -> int:
        # Under today's name, since the broker and the server know the car by no other.
        finding = msgspec.structs.replace(finding, vehicle=self._vehicle)
        return self._client.publish(topic(self._vehicle, finding.kind), encode_finding(finding), 1).mid

    def _later(self, action: Callable[..., None], *arguments: object) -> None:
        self._arrivals.append(partial(action, *arguments))
        self._wake()

    def _reconnected(self) -> None:
        self._ready, self._status, self._status_id = True, None, None
        self.outbox.reconnected()

    def _acknowledged(self, message_id: int) -> None:
        if message_id == self._status_id:
            self._status_id = None
        self.outbox.acknowledged(message_id)

    def _receive(self, name: str, payload: bytes) -> None:
        if name == topic(self._vehicle, "model"):
            self._on_model(payload)
        else:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                self.outbox.receipt(msgspec.json.decode(payload, type=Receipt))


def _without_counts(status: Status) -> Status:
    return msgspec.structs.replace(status, unsent_findings=0, last_drive=None)

"""The server's one connection to the broker: findings and status in, receipts and hazards out."""

import logging
import threading

import paho.mqtt.client as paho

from fleet.derive.hazards import Noticeboard
from fleet.handle import Fleet
from fleet.ingest.receiver import Receiver
from roadpulse.findings import KINDS
from roadpulse.hazards import hazard_topic
from roadpulse.messages import topic
from roadpulse.mqtt import Connection
from roadpulse.settings.links import Broker

WAIT_S = 0.2
FINDINGS = [topic("+", kind) for kind in KINDS]
HAZARD_PREFIX = hazard_topic("")

log = logging.getLogger(__name__)


class Link:
    def __init__(self, fleet: Fleet, broker: Broker, stopping: threading.Event, lasting: bool) -> None:
        """With a `lasting` session, the broker keeps messages while the server is away."""
        self.receiver, self._noticeboard = Receiver(fleet.database, stopping), Noticeboard(fleet.database)
        self.connection = Connection(
            broker,
            fleet.config.client_id,
            [*FINDINGS, topic("+", "status"), hazard_topic("+")],
            self._heard,
            self._noticeboard.reconnected,
            clean_session=not lasting,
            # Our own Mosquitto queues QoS 0 as well, and receipts do the job of acknowledgements.
            unacknowledged=FINDINGS if fleet.config.hosting else (),
        )
        self._problem: str | None = None

    def store(self) -> None:
        # A receipt that gets lost is made good by the next, so it needs no acknowledgement.
        self.receiver.store_waiting(self.connection.client.publish, WAIT_S)

    def post_hazards(self) -> None:
        problem = self.connection.problem
        if problem != self._problem:
            log.warning("%s", problem or "The broker is back.")
            self._problem = problem
        if problem is None:
            client = self.connection.client
            self._noticeboard.update(lambda name, payload: client.publish(name, payload, 1, retain=True))

    def _heard(self, message: paho.MQTTMessage) -> None:
        name, payload = message.topic, bytes(message.payload)
        if not name.startswith(HAZARD_PREFIX):
            self.receiver.take(name, payload, bool(message.retain))
        elif message.retain:
            self._noticeboard.heard(name, payload)

"""Signs a model, leaves it at the broker, and reads from the car's status what became of it."""

import queue
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from paho.mqtt.client import MQTTMessage

from edge_infer import Model, check_model
from roadpulse import signing
from roadpulse.errors import RoadpulseError
from roadpulse.messages import Status, topic
from roadpulse.mqtt import Connection
from trainer.cars import home

PUBLISH_S = 120.0
# Anyone at the broker can claim a serial. One further ahead could use up all that there are.
FURTHEST_AHEAD_MS = 100 * 365 * 86_400_000


class Outcome(NamedTuple):
    state: str  # "waiting", "running" or "refused"
    answered: bool  # else the car has not seen it yet
    text: str  # one line, for the user


def ship(model: Model | Path, vehicle: str, wait_s: float = 10.0) -> Outcome:
    """Waits for an answer only from a car that is online."""
    car = home.load_vehicle(vehicle)
    model = model if isinstance(model, Model) else Model.load(model)
    check_model(model)
    data = model.to_bytes()
    if len(data) > signing.MAX_MODEL_BYTES:
        raise RoadpulseError(
            f"The model is over {signing.MAX_MODEL_BYTES // 10**6} MB. Put it on the card as roadpulse.model."
        )
    if not (broker := car.broker()).url:
        raise RoadpulseError(
            f"{vehicle} has no broker. Give one with `trainer setup {vehicle} --broker URL`, "
            "or copy the model to the card as roadpulse.model."
        )
    key, watch = home.load_key(home.SIGNING_KEY), _Watch(vehicle)
    topics = [topic(vehicle, "status"), topic(vehicle, "model")]
    with Connection(broker, topics=topics, on_message=watch.inbox.put) as connection:
        watch.listen(0.0)
        while True:
            now_ms = int(time.time() * 1000)
            claimed = [serial for serial in watch.serials if serial < now_ms + FURTHEST_AHEAD_MS]
            car.serial = max(now_ms, car.serial + 1, *(serial + 1 for serial in claimed))
            car.save()
            message = signing.sign(data, vehicle, car.serial, key)
            _publish(connection, vehicle, message)
            status = watch.listen(wait_s if watch.online else min(wait_s, 1.0), signing.digest_of(message))
            # A status that was out of date may have hidden another computer's higher serial.
            if not (status and car.serial < status.serial < now_ms + FURTHEST_AHEAD_MS):
                return _outcome(model, vehicle, status)


def _publish(connection: Connection, vehicle: str, message: bytes) -> None:
    sending = connection.client.publish(topic(vehicle, "model"), message, qos=1, retain=True)
    deadline_s = time.monotonic() + PUBLISH_S
    while not connection.problem and time.monotonic() < deadline_s:
        with suppress(RuntimeError):
            sending.wait_for_publish(0.2)
            if sending.is_published():
                return
    raise RoadpulseError(
        f"{connection.broker.url}: it did not take the model. Check its rules and its size limit."
    )


def _outcome(model: Model, vehicle: str, status: Status | None) -> Outcome:
    if status is None or status.shipment is None:
        text = f"is waiting at the broker: {vehicle} has not answered. It takes it when it next connects."
        return Outcome("waiting", False, f"Model {model.id} {text}")
    state = status.shipment.state
    text = {
        "refused": f"was refused by {vehicle}, which keeps its old one. {status.shipment.reason}",
        "running": f"is running on {vehicle}.",
    }.get(state, f"is waiting on {vehicle}, and runs from the next drive.")
    return Outcome(state, True, f"Model {model.id} {text}")


class _Watch:
    def __init__(self, vehicle: str) -> None:
        self.inbox: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
        self.serials: list[int] = []
        self.online = False
        self._model_topic = topic(vehicle, "model")

    def listen(self, wait_s: float, digest: str | None = None) -> Status | None:
        """The first status that speaks of this message."""
        deadline_s = time.monotonic() + wait_s
        while True:
            try:
                message = self.inbox.get(timeout=max(0.0, deadline_s - time.monotonic()))
            except queue.Empty:
                return None
            with suppress(RoadpulseError, msgspec.DecodeError, UnicodeDecodeError):
                if message.topic == self._model_topic:
                    self.serials.append(signing.claimed_header(bytes(message.payload)).serial)
                    continue
                status = msgspec.json.decode(message.payload, type=Status)
                self.serials.append(status.serial)
                self.online = status.online
                if status.shipment and status.shipment.digest == digest:
                    return status

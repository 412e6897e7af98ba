"""Signs a model, leaves it at the broker, and reads from the car's status what became of it."""

import queue
import time
from collections.abc import Callable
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
ECHO_S = 5.0
# Anyone at the broker can claim a serial. One further ahead could use up all that there are.
FURTHEST_AHEAD_MS = 100 * 365 * 86_400_000


class Outcome(NamedTuple):
    state: str  # "waiting", "running" or "refused"
    answered: bool  # else the car has not seen it yet
    text: str  # one line, for the user


def ship(model: Model | Path, vehicle: str, wait_s: float = 10.0, keys: Path | None = None) -> Outcome:
    """Waits for an answer only from a car that is online. `keys` is the folder that `setup` was given."""
    keys = keys or home.home()
    car = home.load_vehicle(vehicle, keys)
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
    key, watch = home.load_key(keys / home.SIGNING_KEY), _Watch(vehicle)
    topics = [topic(vehicle, "status"), topic(vehicle, "model")]
    with Connection(broker, topics=topics, on_message=watch.inbox.put) as connection:
        watch.listen(0.0, until=lambda: False)
        # A signature is the same each time, so this is the last message if that held this model.
        # A car that is online is asked afresh, since it may just have begun to use it.
        if not watch.online and (status := watch.accepted(signing.sign(data, vehicle, car.serial, key))):
            return _outcome(model, vehicle, status)
        while True:
            now_ms = int(time.time() * 1000)
            claimed = [serial for serial in watch.serials if serial < now_ms + FURTHEST_AHEAD_MS]
            car.serial = max(now_ms, car.serial + 1, *(serial + 1 for serial in claimed))
            car.save(keys)
            status = _deliver(connection, watch, signing.sign(data, vehicle, car.serial, key), wait_s)
            # A status that was out of date may have hidden another computer's higher serial.
            if not (status and car.serial < status.serial < now_ms + FURTHEST_AHEAD_MS):
                return _outcome(model, vehicle, status)


def _deliver(connection: Connection, watch: "_Watch", message: bytes, wait_s: float) -> Status | None:
    """The car's answer, if it gives one."""
    digest, began_s = signing.digest_of(message), time.monotonic()
    _publish(connection, watch.model_topic, message)
    # A broker acknowledges what its rules forbid, too. Only the message coming back shows that it is there.
    echo_s = ECHO_S + 3 * (time.monotonic() - began_s)
    if not watch.listen(echo_s, until=lambda: digest in watch.seen or digest in watch.answers):
        raise RoadpulseError(
            f"{connection.broker.url}: this login may not write and read {watch.model_topic}. "
            "Give one that may with `trainer setup NAME --login USER PASSWORD`."
        )
    watch.listen(wait_s if watch.online else 0.0, until=lambda: digest in watch.answers)
    return watch.answers.get(digest)


def _publish(connection: Connection, name: str, message: bytes) -> None:
    sending = connection.client.publish(name, message, qos=1, retain=True)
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
    """What the broker has told of one car."""

    def __init__(self, vehicle: str) -> None:
        self.inbox: queue.SimpleQueue[MQTTMessage] = queue.SimpleQueue()
        self.model_topic = topic(vehicle, "model")
        self.online = False
        self.serials: list[int] = []
        self.seen: set[str] = set()  # the digests of model messages
        self.answers: dict[str, Status] = {}  # by the digest that they speak of

    def listen(self, wait_s: float, until: Callable[[], bool]) -> bool:
        deadline_s = time.monotonic() + wait_s
        while not until():
            try:
                message = self.inbox.get(timeout=max(0.0, deadline_s - time.monotonic()))
            except queue.Empty:
                return False
            with suppress(RoadpulseError, msgspec.DecodeError, UnicodeDecodeError):
                self._take(message.topic, bytes(message.payload))
        return True

    def accepted(self, message: bytes) -> Status | None:
        """The car's word that it took the message, if the broker still holds both."""
        digest = signing.digest_of(message)
        status = self.answers.get(digest) if digest in self.seen else None
        return status if status and status.shipment and status.shipment.state != "refused" else None

    def _take(self, name: str, payload: bytes) -> None:
        if name == self.model_topic:
            self.seen.add(signing.digest_of(payload))
            self.serials.append(signing.claimed_header(payload).serial)
        else:
            status = msgspec.json.decode(payload, type=Status)
            self.serials.append(status.serial)
            self.online = status.online
            if status.shipment:
                self.answers[status.shipment.digest] = status

"""One way to reach a broker, for the car, the trainer and the server."""

import logging
import ssl
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from typing import Any
from urllib.parse import urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from roadpulse.errors import RoadpulseError
from roadpulse.messages import ROOT
from roadpulse.settings.links import Broker

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
MOST_IN_A_ROW = 50
KEEPALIVE_S = 30
LONGEST_RETRY_S = 10  # the network may be there for only a few minutes a day
LOGIN_REFUSALS = ("Not authorized", "Bad user name or password")

log = logging.getLogger(__name__)
log.addFilter(lambda record: "is not connected" not in str(record.msg))  # paho's, on an orderly stop too


def address_of(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.username is None and parts.hostname.encode("idna"):
            return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
    except (KeyError, ValueError):
        pass
    raise RoadpulseError("The broker's URL is not mqtt://HOST:PORT or mqtts://HOST:PORT. Give a login apart.")


class _Client(paho.Client):
    """Reads on while messages keep coming. Waiting anew for each is much of a busy server's time."""

    _delivered = 0

    def deliver(self, message: paho.MQTTMessage, to: Callable[[paho.MQTTMessage], None]) -> None:
        self._delivered += 1
        to(message)

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        for _ in range(MOST_IN_A_ROW):
            before, code = self._delivered, super().loop_read(max_packets)
            if code or self._delivered == before:
                break
        return code


class Connection:
    """Keeps reconnecting on paho's thread, and says in `problem` why it is not connected.

    `client` is paho's own: publish through it, and set a will on it before `start`. `on_ready` is called
    after each connection, once the retained messages have come. `refused` tells a problem that needs
    mending from a network that is away. Topics are read at QoS 1, and those `unacknowledged` at QoS 0.
    """

    def __init__(
        self,
        broker: Broker,
        client_id: str = "",
        topics: Sequence[str] = (),
        on_message: Callable[[paho.MQTTMessage], None] = lambda message: None,
        on_ready: Callable[[], None] = lambda: None,
        clean_session: bool = True,
        unacknowledged: Collection[str] = (),
    ) -> None:
        self.broker, self._on_ready = broker, on_ready
        self._topics = [(name, int(name not in unacknowledged)) for name in topics]
        self.problem: str | None = f"{broker.url}: no answer. Check the address and whether it uses TLS."
        self._address = address_of(broker.url)
        self.refused = False
        self.answered = threading.Event()  # set once the first attempt has ended, well or not
        self.client = _Client(CallbackAPIVersion.VERSION2, client_id, clean_session)
        self.client.suppress_exceptions = True  # else one in a callback silently ends the network thread
        self.client.enable_logger(log)
        self.client.reconnect_delay_set(1, LONGEST_RETRY_S)
        self.client.on_connect = self._connected
        self.client.on_connect_fail = lambda *_: self._unreached(sys.exception())
        self.client.on_subscribe = self._subscribed
        self.client.on_unsubscribe = lambda *_: self._ready()
        self.client.on_disconnect = self._disconnected
        self.client.on_message = lambda client, userdata, message: self.client.deliver(message, on_message)
        if broker.username:
            self.client.username_pw_set(broker.username, broker.password)
        if urlsplit(broker.url).scheme == "mqtts":
            try:
                self.client.tls_set_context(ssl.create_default_context(cadata=broker.ca_pem or None))
            except (ssl.SSLError, TypeError) as error:
                raise RoadpulseError(
                    f"{broker.url}: its certificate authority is not PEM. Copy it again, whole."
                ) from error

    def start(self) -> None:
        """Returns at once."""
        self.client.connect_async(*self._address, KEEPALIVE_S)
        self.client.loop_start()

    def stop(self) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def __enter__(self) -> "Connection":
        """Waits until subscribed, or raises with the reason."""
        try:
            self.client.connect(*self._address, KEEPALIVE_S)
        except OSError as error:
            self._unreached(error)
            raise RoadpulseError(self.problem) from error
        self.client.loop_start()
        self.answered.wait(KEEPALIVE_S)
        if problem := self.problem:
            self.stop()
            raise RoadpulseError(problem)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _connected(self, client: paho.Client, userdata: Any, flags: Any, code: ReasonCode, _: Any) -> None:
        if code.is_failure:
            cause = "wrong user name or password" if str(code) in LOGIN_REFUSALS else f"refused ({code})"
            self._fail(f"{cause}. Check the broker's login in the settings.", refused=True)
        elif self._topics:
            client.subscribe(self._topics)
        else:
            self._ready()

    def _subscribed(
        self, client: paho.Client, userdata: Any, mid: int, codes: list[ReasonCode], _: Any
    ) -> None:
        if all(code.is_failure for code in codes):
            name, _ = self._topics[0]
            self._fail(f"this login may not read {name}. Check the broker's rules.", refused=True)
        else:
            # MQTT marks no end of the retained messages, but they come before the answer to this.
            client.unsubscribe(f"{ROOT}/none")

    def _unreached(self, error: BaseException | None) -> None:
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = error.verify_message.rstrip(".")
            self._fail(
                f"its certificate is not trusted ({cause}). Give its authority as ca_pem.", refused=True
            )
        else:
            self._fail(f"no answer ({error}). Check the address, the network and whether it uses TLS.")

    def _fail(self, problem: str, refused: bool = False) -> None:
        self.problem, self.refused = f"{self.broker.url}: {problem}", refused
        self.answered.set()

    def _ready(self) -> None:
        self.problem, self.refused = None, False
        self.answered.set()
        self._on_ready()

    def _disconnected(self, *_: Any) -> None:
        self.problem = self.problem or f"{self.broker.url}: connection lost. It is tried again."
        self.answered.set()

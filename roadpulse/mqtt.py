"""One way to reach a broker, for the car, the trainer and the server."""

import logging
import ssl
import threading
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from roadpulse.errors import RoadpulseError
from roadpulse.settings.links import Broker

DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
KEEPALIVE_S = 30
LONGEST_RETRY_S = 10  # the network may be there for only a few minutes a day
LOGIN_REFUSALS = ("Not authorized", "Bad user name or password")

log = logging.getLogger(__name__)


def address_of(url: str) -> tuple[str, int]:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.username is None:
            return parts.hostname, parts.port or DEFAULT_PORTS[parts.scheme]
    except (KeyError, ValueError):
        pass
    raise RoadpulseError("The broker's URL is not mqtt://HOST:PORT or mqtts://HOST:PORT. Give a login apart.")


class Connection:
    """Keeps reconnecting on paho's thread, and says in `problem` why it is not connected.

    `client` is paho's own: publish through it, and set a will on it before `start`.
    """

    def __init__(
        self,
        broker: Broker,
        client_id: str = "",
        topics: Sequence[str] = (),
        on_message: Callable[[paho.MQTTMessage], None] = lambda message: None,
        on_ready: Callable[[], None] = lambda: None,
        clean_session: bool = True,
    ) -> None:
        self.broker, self._topics, self._on_ready = broker, topics, on_ready
        self.problem: str | None = f"{broker.url}: no answer. Check the address and the network."
        self._address = address_of(broker.url)
        self._answered = threading.Event()
        self.client = paho.Client(CallbackAPIVersion.VERSION2, client_id, clean_session)
        self.client.suppress_exceptions = True  # else one in a callback silently ends the network thread
        self.client.enable_logger(log)
        self.client.reconnect_delay_set(1, LONGEST_RETRY_S)
        self.client.on_connect = self._connected
        self.client.on_subscribe = lambda *_: self._ready()
        self.client.on_disconnect = self._disconnected
        self.client.on_message = lambda client, userdata, message: on_message(message)
        if broker.username:
            self.client.username_pw_set(broker.username, broker.password)
        if urlsplit(broker.url).scheme == "mqtts":
            self.client.tls_set_context(ssl.create_default_context(cadata=broker.ca_pem or None))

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
            raise RoadpulseError(f"{self.broker.url}: {error}. Check the address and TLS.") from error
        self.client.loop_start()
        self._answered.wait(KEEPALIVE_S)
        if problem := self.problem:
            self.stop()
            raise RoadpulseError(problem)
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _connected(self, client: paho.Client, userdata: Any, flags: Any, code: ReasonCode, _: Any) -> None:
        if code.is_failure:
            cause = "wrong user name or password" if str(code) in LOGIN_REFUSALS else f"refused ({code})"
            self.problem = f"{self.broker.url}: {cause}. Check the broker's login in the settings."
            self._answered.set()
        elif self._topics:
            client.subscribe([(name, 1) for name in self._topics])
        else:
            self._ready()

    def _ready(self) -> None:
        self.problem = None
        self._answered.set()
        self._on_ready()

    def _disconnected(self, *_: Any) -> None:
        self.problem = self.problem or f"{self.broker.url}: connection lost. It is tried again."
        self._answered.set()

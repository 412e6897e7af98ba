"""The running server: the broker, ingest, a worker, the hazards and the web, each on its own thread."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from fleet.api.listening import listening
from fleet.derive.process import WorkerProcess
from fleet.derive.worker import is_derived, working
from fleet.handle import Fleet, open_fleet
from fleet.hosting.mosquitto import SERVER_LOGIN, Supervisor, apply_logins
from fleet.ingest.link import Link
from fleet.queries.roads import keep_warm
from fleet.store.folder import Hosting, url_of
from fleet.threads import repeating
from roadpulse.embedded_broker import LOOPBACK, embedded_broker
from roadpulse.errors import RoadpulseError
from roadpulse.settings.links import Broker

IDLE_S = 0.2
WATCH_S = 2.0
WARM_S = 60.0
BROKER_START_S = 30.0


@dataclass(frozen=True)
class Server:
    fleet: Fleet
    url: str
    broker_url: str
    _link: Link

    def wait_until_derived(self, timeout_s: float = 120.0) -> None:
        """Until all that has reached the server is stored and derived, and its hazards are published."""
        deadline_s = time.monotonic() + timeout_s
        while not (self._link.receiver.is_idle and is_derived(self.fleet)):
            if time.monotonic() > deadline_s:
                raise RoadpulseError(f"The server is still at work after {timeout_s:g} s. See its log.")
            time.sleep(0.05)
        self._link.post_hazards()


@contextmanager
def serving(
    folder: Path,
    *,
    port: int = 0,
    broker_port: int = 0,
    broker: Broker | None = None,
    database: str = "",
    worker_apart: bool = False,
) -> Iterator[Server]:
    """Before `init`: on loopback, with the embedded broker unless one is given. Port 0 takes a free one.

    After `init`: with TLS, logins and Mosquitto, on the ports given there.
    `worker_apart` derives in a second process, which starts more slowly and uses a second core.
    """
    with ExitStack() as stack:
        fleet = stack.enter_context(open_fleet(folder, create=True, database=database))
        hosting, is_embedded, stopping = fleet.config.hosting, False, threading.Event()
        if hosting:
            if port or broker_port or broker:
                raise RoadpulseError(
                    f"{fleet.folder.config}: sets the ports and the broker. Change them with `init`."
                )
            stack.enter_context(listening(fleet, hosting.listen, hosting.port))
            broker = stack.enter_context(_own_mosquitto(fleet, hosting))
            url, broker_url = hosting.url, hosting.broker_url
        else:
            url = url_of("http", LOOPBACK, stack.enter_context(listening(fleet, LOOPBACK, port)))
            is_embedded = broker is None
            broker = broker or Broker(stack.enter_context(embedded_broker(broker_port)))
            broker_url = broker.url
        link = Link(fleet, broker, stopping, lasting=not is_embedded)
        stack.enter_context(repeating(link.store, 0))
        stack.callback(stopping.set)
        stack.enter_context(link.connection)
        stack.callback(stopping.set)  # frees the network thread, should it be waiting for the database
        stack.enter_context(_worker_process(fleet) if worker_apart else working(fleet))
        stack.enter_context(repeating(link.post_hazards, IDLE_S))
        stack.enter_context(repeating(lambda: keep_warm(fleet), WARM_S))
        yield Server(fleet, url, broker_url, link)


@contextmanager
def _worker_process(fleet: Fleet) -> Iterator[None]:
    with closing(WorkerProcess(fleet.folder.root)) as worker, repeating(worker.keep_running, WATCH_S):
        yield


@contextmanager
def _own_mosquitto(fleet: Fleet, hosting: Hosting) -> Iterator[Broker]:
    with fleet.database.write() as connection:
        apply_logins(fleet, connection)
    supervisor = Supervisor(fleet.folder)
    try:
        supervisor.start(hosting, BROKER_START_S)
        with repeating(supervisor.keep_running, WATCH_S):
            url = url_of("mqtts", hosting.own_address, hosting.broker_port)
            yield Broker(url, SERVER_LOGIN, fleet.config.broker_password, fleet.folder.authority.read_text())
    finally:
        supervisor.close()

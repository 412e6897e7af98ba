"""The courier as a process."""

import logging
import signal
import threading

from logger.courier.courier import CHORES_S, Courier
from logger.notify import notify
from logger.paths import Paths
from roadpulse.settings import load_settings


def main(paths: Paths) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    logging.getLogger("httpx").setLevel(logging.WARNING)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    notify("READY=1")
    with Courier(paths, *load_settings(paths.settings)) as courier:
        seen = courier.health
        while not stop.wait(CHORES_S):
            if not courier.alive:
                raise SystemExit(1)
            if courier.health is not seen:  # only a loop that turns renews it
                seen = courier.health
                notify("WATCHDOG=1")

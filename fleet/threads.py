"""Background work that goes on whatever happens."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from roadpulse.errors import RoadpulseError

AFTER_FAULT_S = 2.0

log = logging.getLogger(__name__)


@contextmanager
def repeating(step: Callable[[], bool | None], pause_s: float) -> Iterator[None]:
    """Pauses after each step that does not give True. No fault ends it."""
    stopping = threading.Event()

    def repeat() -> None:
        while not stopping.is_set():
            try:
                stopping.wait(0 if step() else pause_s)
            except Exception as error:
                log.error("%s", error, exc_info=not isinstance(error, RoadpulseError))
                stopping.wait(AFTER_FAULT_S)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()

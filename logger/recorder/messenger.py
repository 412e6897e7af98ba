"""The recorder's dealings with the runtime folder, the log and systemd, off the sampling thread."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial

from logger.health import CourierHealth, RecorderHealth, read_fresh_health, write_health
from logger.notify import notify
from logger.paths import Paths

TELL_EVERY_S = 0.5  # or a fast replay would spend its time on the health file

log = logging.getLogger(__name__)


class Messenger:
    def __init__(self, paths: Paths, thread: Executor) -> None:
        self._paths, self._thread = paths, thread
        self._reboot_if = paths.runtime / "reboot-if"
        self._posting: Future[None] | None = None
        self._logged: list[str] = []
        self._told_s = 0.0
        self.courier: CourierHealth | None = None  # None unless it is running

    def post(self, health: RecorderHealth, progressing: bool) -> None:
        """Skipped while the last one is still being written."""
        if progressing:
            notify("WATCHDOG=1")
        if self._posting is None or self._posting.done() or health.state == "stopped":
            if self._posting:
                self._posting.result()  # a bug there must not pass unseen
            self._posting = self._later(partial(self._exchange, health))

    def request(self, name: str, text: str = "") -> None:
        """Asks root for something."""
        self._later(partial(self._request, name, text))

    def request_poweroff(self, reboot_if: str) -> None:
        """`reboot_if` is a GPIO and its level with the supply on, for the system to look at as it halts."""
        self._later(partial(self._reboot_if.write_text, reboot_if))
        self.request("poweroff")

    def take_back_poweroff(self) -> None:
        self._later(self._take_back_poweroff)

    def close(self) -> None:
        self._thread.shutdown()

    def _later(self, work: Callable[[], object]) -> Future[None]:
        def guarded() -> None:
            try:
                work()
            except OSError as error:
                self._log([f"{self._paths.runtime}: {error.strerror}. Make the folder writable."])

        return self._thread.submit(guarded)

    def _exchange(self, health: RecorderHealth) -> None:
        # Other processes go by the system's clock, whichever one the recorder was given.
        now_s = health.monotonic_s = time.monotonic()
        lines = [f"{health.state} {health.drive or ''}".strip(), *health.faults]
        if lines != self._logged or now_s - self._told_s >= TELL_EVERY_S:
            self._told_s = now_s
            write_health(self._paths.recorder_health, health)
            self._log(lines)
        self.courier = read_fresh_health(self._paths.courier_health, CourierHealth, now_s)

    def _log(self, lines: list[str]) -> None:
        for line in lines:
            if line not in self._logged:
                log.info("%s", line)
        self._logged = lines

    def _request(self, name: str, text: str) -> None:
        self._paths.requests.mkdir(exist_ok=True)
        draft = self._paths.runtime / f"{name}.tmp"  # outside the folder that root watches
        draft.write_text(text)
        draft.replace(self._paths.requests / name)

    def _take_back_poweroff(self) -> None:
        try:
            (self._paths.requests / "poweroff").unlink()
        except FileNotFoundError:  # root has it already
            self._request("reboot", "")
        else:
            self._reboot_if.unlink(missing_ok=True)

"""A worker in a process of its own, so that deriving, ingest and the map do not share one interpreter."""

import gc
import logging
import signal
import subprocess
import sys
from pathlib import Path

from fleet.derive.worker import working
from fleet.handle import open_fleet
from roadpulse.errors import RoadpulseError

log = logging.getLogger(__name__)


class WorkerProcess:
    """It ends when its standard input does, and so cannot outlive a server that is killed."""

    def __init__(self, root: Path) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, str(root)]
        self._child = subprocess.Popen(self._command, stdin=subprocess.PIPE)

    def keep_running(self) -> None:
        if self._child.poll() is not None:
            log.warning("The worker ended with status %s, and is started again.", self._child.returncode)
            self._child = subprocess.Popen(self._command, stdin=subprocess.PIPE)

    def close(self) -> None:
        self._child.communicate()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then lets the task end
    gc.set_threshold(50_000)  # a leg makes many short-lived objects, and collecting took a fifth of the time
    logging.basicConfig(format="%(asctime)s %(message)s")
    try:
        with open_fleet(Path(sys.argv[1])) as fleet, working(fleet):
            sys.stdin.read()
    except RoadpulseError as error:
        sys.exit(str(error))

"""Both processes from one command, for when systemd is not there to run them."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from logger.paths import Paths

HEAD_START_S = 1.0  # the recorder's, since the courier is slow to load
RESTART_S = 2.0
STOP_S = 15.0


@contextlib.contextmanager
def courier_beside(paths: Paths) -> Iterator[None]:
    """Keeps a courier process running. It stops when its input closes, so also if this process is killed."""
    command = [sys.executable, "-P", "-m", __name__, *map(str, (paths.settings, paths.state, paths.runtime))]
    stopping = threading.Event()

    def supervise() -> None:
        pause_s = HEAD_START_S
        while not stopping.wait(pause_s):
            child = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
            while child.poll() is None and not stopping.wait(0.5):
                pass
            try:
                child.communicate(timeout=STOP_S)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
            pause_s = RESTART_S

    thread = threading.Thread(target=supervise, name="courier-supervisor")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    os.nice(5)
    from logger.courier import main

    main(Paths(*map(Path, sys.argv[1:])))

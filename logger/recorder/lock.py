"""Keeps a second recorder from taking the first one's open drive for a crashed one."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from logger.paths import Paths
from roadpulse.errors import RoadpulseError


@contextmanager
def only_recorder(paths: Paths) -> Iterator[None]:
    paths.runtime.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(paths.recorder_lock, os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RoadpulseError(
                f"{paths.state}: a recorder is already running here. Stop it, or give another --state."
            ) from None
        yield
    finally:
        os.close(descriptor)

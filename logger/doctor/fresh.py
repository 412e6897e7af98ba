"""A health file outlives its process, so its age counts."""

import time
from pathlib import Path
from typing import TypeVar

from logger.health import STALE_S, CourierHealth, RecorderHealth, read_health

Health = TypeVar("Health", RecorderHealth, CourierHealth)


def read_fresh_health(path: Path, shape: type[Health]) -> Health | None:
    health = read_health(path, shape)
    return health if health and abs(time.monotonic() - health.monotonic_s) < STALE_S else None

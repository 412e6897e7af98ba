"""What each process tells the other, `status` and `doctor`, about once a second."""

import time
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

T = TypeVar("T")
STALE_S = 15.0


class RecorderHealth(msgspec.Struct, kw_only=True):
    monotonic_s: float  # the system's, when this was written
    # `leaving`: the drive is closed, and power goes off when the courier is idle or the budget is spent.
    state: Literal["recording", "parked", "leaving", "stopped"]
    drive: str | None = None  # the open or last folder's name
    faults: list[str] = []  # one readable line each, with the cure
    imu_address: int | None = None
    rate_hz: float | None = None  # measured
    gravity_mps2: float | None = None
    bus_bits_per_s: float | None = None  # measured
    overruns: int = 0
    gps_port: str | None = None
    gps_baud: int | None = None
    gps_rate_hz: float | None = None
    gps_fix: bool = False
    satellites: int | None = None
    utc_less_monotonic_s: float | None = None  # from GPS, once its date can be trusted
    buttons_down: tuple[bool, bool] | None = None  # surface, event; None if the pins would not open
    presses: tuple[int, int] = (0, 0)
    labelling: bool = False
    powered: bool | None = None  # None with no power preset
    battery_v: float | None = None


class CourierHealth(msgspec.Struct, kw_only=True):
    monotonic_s: float
    idle_after: str | None = None  # the closed drive up to which all is sent, or no network is in reach
    faults: list[str] = []
    model: str | None = None
    broker_connected: bool | None = None  # None with no broker to try
    unsent_findings: int = 0
    unsent_drives: int = 0


def write_health(path: Path, health: RecorderHealth | CourierHealth) -> None:
    """Atomic but not durable: it need not outlive the power."""
    draft = path.with_suffix(".tmp")
    draft.write_bytes(msgspec.json.encode(health))
    draft.replace(path)


def read_health(path: Path, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (OSError, msgspec.DecodeError):
        return None


Health = TypeVar("Health", RecorderHealth, CourierHealth)


def read_fresh_health(path: Path, shape: type[Health], now_s: float | None = None) -> Health | None:
    """A health file outlives its process, so its age counts."""
    health, now_s = read_health(path, shape), time.monotonic() if now_s is None else now_s
    return health if health and abs(now_s - health.monotonic_s) < STALE_S else None

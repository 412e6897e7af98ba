"""All that the recorder is given of the outside world, and the real thing on a Pi."""

import contextlib
import functools
import os
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

import serial
import smbus2
from gpiozero import Factory

from roadpulse.errors import RoadpulseError

BUILT_UTC_S = 1_767_225_600.0  # 1 January 2026: no true GPS date is earlier
HEADER_CHIPS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")


class Clock(Protocol):
    def monotonic_s(self) -> float: ...
    def wall_s(self) -> float: ...
    def sleep(self, seconds: float) -> None: ...


class Bus(Protocol):
    def read_byte_data(self, address: int, register: int, /) -> int: ...
    def read_i2c_block_data(self, address: int, register: int, length: int, /) -> list[int]: ...
    def write_byte_data(self, address: int, register: int, value: int, /) -> None: ...
    def i2c_rdwr(self, *messages: smbus2.i2c_msg) -> None: ...
    def close(self) -> None: ...


class Port(Protocol):
    baudrate: int

    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...
    def close(self) -> None: ...


def _one_thread() -> Executor:
    return ThreadPoolExecutor(max_workers=1)


@dataclass(frozen=True, kw_only=True)
class Hardware:
    """The openers raise RoadpulseError."""

    clock: Clock
    open_bus: Callable[[int], Bus]
    open_port: Callable[[str], Port]
    open_pins: Callable[[str], Factory]  # gives the same factory each time
    board: str = ""  # as the device tree names it
    earliest_utc_s: float = BUILT_UTC_S
    sync: Callable[[int], object] = os.fsync
    new_thread: Callable[[], Executor] = _one_thread


class Closable(Protocol):
    def close(self) -> None: ...


Part = TypeVar("Part", bound=Closable)


class Retried(Generic[Part]):
    """A part that may be missing. It is tried again and again, and `fault` says why it is not there."""

    def __init__(self, opener: Callable[[], Part], every_s: float) -> None:
        self._opener, self._every_s, self._due_s = opener, every_s, float("-inf")
        self.part: Part | None = None
        self.fault: str | None = None

    def get(self, now_s: float) -> Part | None:
        if self.part is None and now_s >= self._due_s:
            try:
                self.part, self.fault = self._opener(), None
            except RoadpulseError as error:
                self.drop(now_s, str(error))
        return self.part

    def drop(self, now_s: float, fault: str) -> None:
        self.close()
        self.fault, self._due_s = fault, now_s + self._every_s

    def close(self) -> None:
        part, self.part = self.part, None
        if part is not None:
            with contextlib.suppress(Exception):  # each GPIO library has errors of its own
                part.close()


class SystemClock:
    def monotonic_s(self) -> float:
        return time.monotonic()

    def wall_s(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def open_bus(number: int) -> Bus:
    try:
        return smbus2.SMBus(number)
    except OSError as error:
        cure = (
            "Add the user to the group i2c."
            if isinstance(error, PermissionError)
            else "Reboot after scripts/install, which sets dtparam=i2c_arm=on and loads i2c-dev."
        )
        raise RoadpulseError(f"/dev/i2c-{number}: {error.strerror}. {cure}") from error


def open_port(path: str) -> Port:
    try:
        return serial.Serial(path, timeout=0, write_timeout=0.02, exclusive=True)
    except (OSError, ValueError) as error:
        cause = os.strerror(number) if (number := getattr(error, "errno", None)) else "Not a serial port"
        raise RoadpulseError(
            f"{path}: {cause}. Reboot after scripts/install, which turns the UART on. "
            "The user must be in the group dialout, and gpsd must not run."
        ) from error


def open_pins(backend: str, scratch: Path) -> Factory:
    """Names the back end, because gpiozero would fall back to a broken one with only a warning."""
    try:
        if backend == "rpigpio":
            from gpiozero.pins.rpigpio import RPiGPIOFactory

            return RPiGPIOFactory()
        os.environ.setdefault("LG_WD", str(scratch))  # importing lgpio makes a pipe there
        from gpiozero.pins.lgpio import LGPIOFactory

        return LGPIOFactory(_header_chip())
    except Exception as error:
        package = "RPi.GPIO" if backend == "rpigpio" else "lgpio 0.2.2 or later"
        raise RoadpulseError(
            f"GPIO: the {backend} back end does not start ({error}). "
            f"Install {package} and add the user to the group gpio."
        ) from error


def _header_chip() -> int | None:
    """By label, since the Pi 5's number changed with the kernel."""
    import lgpio

    for device in sorted(Path("/dev").glob("gpiochip*")):
        number = int(device.name.removeprefix("gpiochip"))
        with contextlib.suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            label = lgpio.gpio_get_chip_info(handle)[-1]
            lgpio.gpiochip_close(handle)
            if label in HEADER_CHIPS:
                return number
    return None


def real_hardware(scratch: Path) -> Hardware:
    """`scratch` is a writable folder. It becomes the working directory once lgpio is loaded."""
    model = Path("/proc/device-tree/model")
    return Hardware(
        clock=SystemClock(),
        open_bus=open_bus,
        open_port=open_port,
        open_pins=functools.cache(functools.partial(open_pins, scratch=scratch)),
        board=model.read_text().rstrip("\0") if model.exists() else "",
    )

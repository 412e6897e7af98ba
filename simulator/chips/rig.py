"""A whole emulated logger, wired as its settings say, on a virtual clock."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any, TypeVar

from logger.recorder.hardware import Hardware
from roadpulse.settings import Settings
from simulator.chips import supplies
from simulator.chips.bus import I2cBus
from simulator.chips.clock import VirtualClock
from simulator.chips.lsm9ds1 import ImuQuirks, Lsm9ds1, Signal
from simulator.chips.mediatek import GpsQuirks, Mediatek, Track
from simulator.chips.pins import press, wired_pins
from simulator.chips.ports import EmulatedPort

T = TypeVar("T")
IMU_ADDRESS = 0x6B
# The pin, and its level with the supply off. Not taken from the driver, which this is to check.
SUPPLY_SIGNALS = {"x728": (6, "high"), "x1200": (6, "low"), "ignition": (24, "high")}


class AtOnce(Executor):
    """In place of a thread, so that work takes no virtual time and every run is the same."""

    def submit(self, work: Callable[..., T], /, *arguments: Any, **options: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_result(work(*arguments, **options))
        return future


class Rig:
    """Pins are shared by all that uses gpiozero, so a process has one rig at a time."""

    def __init__(
        self,
        settings: Settings,
        clock: VirtualClock,
        signal: Signal,
        track: Track,
        utc_offset_s: float | None,
        imu_quirks: ImuQuirks | None = None,
        gps_quirks: GpsQuirks | None = None,
    ) -> None:
        self.settings, self.clock = settings, clock
        self.bus = I2cBus(clock.spend)
        self.imu = self.bus.devices[IMU_ADDRESS] = Lsm9ds1(clock.monotonic_s, signal, imu_quirks)
        self.gps = Mediatek(clock.monotonic_s, track, utc_offset_s, gps_quirks)
        self.port = EmulatedPort(self.gps)
        self.pins = wired_pins()
        self.supply = self._supply()
        self.hardware = Hardware(
            clock=clock,
            open_bus=lambda _number: self.bus,
            open_port=lambda _path: self.port,
            open_pins=lambda _backend: self.pins,
            earliest_utc_s=clock.monotonic_s() + (utc_offset_s or 0.0) - 86_400,  # as if built yesterday
            sync=lambda _descriptor: None,  # no power is cut here, and a disk would set the pace
            new_thread=AtOnce,
        )

    def press(self, button: str, down_s: float, up_s: float) -> None:
        """`button` is "surface" or "event"."""
        press(self.clock, self.pins.pin(getattr(self.settings.pins, f"{button}_button")), down_s, up_s)

    def _supply(self) -> supplies.Supply:
        power = self.settings.power
        if power.preset == "ina219":
            return supplies.Ina219Board(self.bus, shunt_ohms=power.shunt_ohms)
        if power.preset == "none":
            return supplies.Supply()
        usual_pin, usual_level = SUPPLY_SIGNALS[power.preset]
        sense = self.pins.pin(usual_pin if power.pin is None else power.pin)
        lost_when_high = (power.lost_when or usual_level) == "high"
        if power.preset == "x728":
            return supplies.X728(sense, lost_when_high, self.bus, self.pins, self.clock.monotonic_s)
        if power.preset == "x1200":
            return supplies.Geekworm(sense, lost_when_high, self.bus)
        return supplies.PinSupply(sense, lost_when_high)

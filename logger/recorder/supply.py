"""The drivers for UPS boards and the ignition signal."""

import contextlib
import math
from typing import Literal

from gpiozero import Factory, InputDevice, OutputDevice

from logger.recorder.hardware import Bus, Hardware
from logger.recorder.panel import claiming
from roadpulse.errors import RoadpulseError
from roadpulse.settings import Settings

Wish = Literal["poweroff", "reboot"]

PINS = {  # the GPIO, its level when the supply is lost, and whether it is pulled up
    "x728": (6, "high", None),
    "x1200": (6, "low", True),
    "ignition": (24, "high", True),
}
GAUGE_ADDRESS = 0x36
X728_ASKS, X728_BOOTED, X728_CUT = 5, 12, 26
X728_PULSE_S = 2.5
X728_DEAF_S = 15.0  # the board answers our own pulse as if its button were held
INA219_ADDRESSES = (0x42, 0x43, 0x41, 0x40)
INA219_LOOK_S = 0.2
DRAINING_A = -0.1
FULL_CELL_V = 4.35
WAKE_ADDRESS = 0x2D


class Supply:
    """With no preset: power that is simply there until it is not. A failed transfer raises OSError."""

    cells = 1
    sign_of_power = ""  # a GPIO and its level with the supply on, as in "6 lo"

    def powered(self, now_s: float) -> bool | None:
        return None

    def battery_v(self) -> float | None:
        return None

    def wish(self, now_s: float) -> Wish | None:
        """What the board's own button asks for."""
        return None

    def arm(self, now_s: float) -> bool:
        """Readies the board to cut the power and to bring it back. Call it until it gives True."""
        return True

    def disarm(self) -> None:
        """The ignition came back."""

    def close(self) -> None:
        """Gives back the pins and the bus."""


class PinSupply(Supply):
    """An optocoupler on the ignition, or a Geekworm board with its battery gauge."""

    def __init__(self, hardware: Hardware, settings: Settings) -> None:
        power = settings.power
        number, lost_when, pull_up = PINS[power.preset]
        self._lost_when_high = (power.lost_when or lost_when) == "high"
        number = number if power.pin is None else power.pin
        self.sign_of_power = f"{number} {'lo' if self._lost_when_high else 'hi'}\n"
        self._gauge: Bus | None = None
        with claiming("the power pins") as claimed:
            factory = hardware.open_pins(settings.pins.backend)
            sense = InputDevice(
                number,
                pull_up=pull_up,
                active_state=None if pull_up else True,
                pin_factory=factory,
            )
            self._sense = claimed.enter_context(sense).pin
            if power.preset != "ignition":
                with contextlib.suppress(RoadpulseError):  # the pin matters more than the gauge
                    self._gauge = claimed.enter_context(
                        contextlib.closing(hardware.open_bus(settings.imu.bus))
                    )
            self._claim_more(claimed, factory)
            self._claimed = claimed.pop_all()

    def _claim_more(self, claimed: contextlib.ExitStack, factory: Factory) -> None:
        """For boards with further pins."""

    def powered(self, now_s: float) -> bool:
        return bool(self._sense.state) != self._lost_when_high

    def battery_v(self) -> float | None:
        return _word(self._gauge, GAUGE_ADDRESS, 2) * 1.25 / 16000 if self._gauge else None

    def close(self) -> None:
        self._claimed.close()


class X728(PinSupply):
    def _claim_more(self, claimed: contextlib.ExitStack, factory: Factory) -> None:
        self._asks = claimed.enter_context(InputDevice(X728_ASKS, pin_factory=factory)).pin
        self._cut = claimed.enter_context(OutputDevice(X728_CUT, pin_factory=factory))
        # A bare pin, which nothing gives back: the board takes its fall to mean that the Pi has halted.
        factory.pin(X728_BOOTED).output_with_state(True)
        self._pulse_s: float | None = None
        self._asked_s: float | None = None
        self._deaf_until_s = -math.inf

    def wish(self, now_s: float) -> Wish | None:
        if self._asks.state and now_s > self._deaf_until_s:
            self._asked_s = now_s if self._asked_s is None else self._asked_s
            if now_s - self._asked_s <= 0.6:
                return None
            self._asked_s, self._deaf_until_s = None, now_s + X728_DEAF_S
            return "poweroff"
        asked_s, self._asked_s = self._asked_s, None
        return "reboot" if asked_s is not None and now_s - asked_s >= 0.17 else None

    def arm(self, now_s: float) -> bool:
        self._pulse_s = now_s if self._pulse_s is None else self._pulse_s
        self._asked_s, self._deaf_until_s = None, now_s + X728_DEAF_S
        self._cut.value = now_s - self._pulse_s < X728_PULSE_S  # left high, it would not start again
        return not self._cut.value

    def disarm(self) -> None:
        self._cut.value, self._pulse_s = False, None

    def close(self) -> None:
        self.disarm()
        super().close()


class Ina219(Supply):
    """No pin shows the supply, but without it the battery drains."""

    def __init__(self, hardware: Hardware, settings: Settings) -> None:
        self._bus, self._shunt_ohms = hardware.open_bus(settings.imu.bus), settings.power.shunt_ohms
        self._powered, self._looked_s = True, -math.inf
        for self._address in INA219_ADDRESSES:
            with contextlib.suppress(OSError):
                self.cells = cells_in(self.battery_v())
                return
        self.close()
        raise RoadpulseError(
            "INA219: nothing answers at 0x40 to 0x43. Seat the UPS, or change [power] preset."
        )

    def powered(self, now_s: float) -> bool:
        if now_s - self._looked_s >= INA219_LOOK_S:
            shunt_v = _word(self._bus, self._address, 1, signed=True) * 10e-6
            self._powered, self._looked_s = shunt_v / self._shunt_ohms > DRAINING_A, now_s
        return self._powered

    def battery_v(self) -> float:
        return (_word(self._bus, self._address, 2) >> 3) * 0.004

    def arm(self, now_s: float) -> bool:
        """Every time, since a flat battery makes the board forget. Basic boards have no controller."""
        with contextlib.suppress(OSError):
            self._bus.write_byte_data(WAKE_ADDRESS, 0x01, 0x55)
        return True

    def close(self) -> None:
        self._bus.close()


def cells_in(battery_v: float) -> int:
    return max(1, math.ceil(battery_v / FULL_CELL_V))


def open_supply(hardware: Hardware, settings: Settings) -> Supply:
    if settings.power.preset == "none":
        return Supply()
    return {"x728": X728, "ina219": Ina219}.get(settings.power.preset, PinSupply)(hardware, settings)


def _word(bus: Bus, address: int, register: int, signed: bool = False) -> int:
    return int.from_bytes(bus.read_i2c_block_data(address, register, 2), "big", signed=signed)

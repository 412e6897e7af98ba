"""UPS boards and the ignition signal, as the Pi sees them on its pins and its bus."""

from collections.abc import Callable

from gpiozero.pins.mock import MockFactory

from simulator.chips.bus import I2cBus
from simulator.chips.pins import WiredPin


class Words:
    """An I2C chip of 16-bit registers, high byte first."""

    def __init__(self, words: dict[int, Callable[[], int]]) -> None:
        self._words = words
        self.written: list[tuple[int, bytes]] = []

    def read(self, register: int, length: int) -> bytes:
        return (self._words.get(register, int)() & 0xFFFF).to_bytes(2, "big")[:length]

    def write(self, register: int, data: bytes) -> None:
        self.written.append((register, data))


class Supply:
    """`switch` turns the car's side on and off."""

    def __init__(self) -> None:
        self.powered, self.cell_v = True, 4.1

    def switch(self, on: bool) -> None:
        self.powered = on


class PinSupply(Supply):
    """Alone, an optocoupler on the ignition. The signal overrides any pull that the Pi sets."""

    def __init__(self, sense: WiredPin, lost_when_high: bool) -> None:
        super().__init__()
        self._pin, self._lost_when_high = sense, lost_when_high
        self.switch(True)

    def switch(self, on: bool) -> None:
        super().switch(on)
        self._pin.force(on != self._lost_when_high)


class Geekworm(PinSupply):
    """A pin and a battery gauge, which is all there is to the X1200."""

    def __init__(self, sense: WiredPin, lost_when_high: bool, bus: I2cBus) -> None:
        super().__init__(sense, lost_when_high)
        bus.devices[0x36] = Words({2: lambda: round(self.cell_v * 16000 / 1.25)})


class X728(Geekworm):
    """Cuts its output once the Pi has halted, but only after a pulse of 2 to 3 s on GPIO 26."""

    def __init__(
        self,
        sense: WiredPin,
        lost_when_high: bool,
        bus: I2cBus,
        pins: MockFactory,
        now_s: Callable[[], float],
    ) -> None:
        super().__init__(sense, lost_when_high, bus)
        self._now_s, self._rose_s = now_s, 0.0
        self.button, self.booted, self.request = pins.pin(5), pins.pin(12), pins.pin(26)
        self.button.force(False)
        self.request.watcher = self._watch
        self.will_cut = False

    @property
    def restarts_by_itself(self) -> bool:
        return self.will_cut and not self.request.state

    def _watch(self, high: bool) -> None:
        if high:
            self._rose_s = self._now_s()
        elif 2 <= self._now_s() - self._rose_s <= 3:
            self.will_cut = True


class Ina219Board(Supply):
    """Waveshare's kind: no pin, only the battery's current. Some have a controller that restarts the Pi."""

    def __init__(
        self, bus: I2cBus, address: int = 0x42, cells: int = 2, shunt_ohms: float = 0.1, restarts: bool = True
    ) -> None:
        super().__init__()
        self.controller = Words({})
        bus.devices[address] = Words(
            {
                1: lambda: round((-0.004 if self.powered else -0.45) * shunt_ohms / 10e-6),
                2: lambda: round(self.cell_v * cells / 0.004) << 3 | 0b10,
            }
        )
        if restarts:
            bus.devices[0x2D] = self.controller

    @property
    def restarts_by_itself(self) -> bool:
        return (0x01, b"\x55") in self.controller.written

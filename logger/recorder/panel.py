"""The two buttons, the LED and the buzzer."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from gpiozero import InputDevice, OutputDevice

from logger.recorder.hardware import Hardware
from roadpulse.errors import RoadpulseError
from roadpulse.settings.car import Pins

Levels = tuple[bool, bool]  # surface and event, True when down
APART_S = 0.025  # longer than contacts bounce
CONFIRM_S = 0.004  # longer than a spike from the car's wiring


@contextmanager
def claiming(what: str) -> Iterator[ExitStack]:
    """Gives back what was claimed if a later pin fails. Each GPIO library has errors of its own."""
    with ExitStack() as claimed:
        try:
            yield claimed
        except RoadpulseError:
            raise
        except Exception as error:
            raise RoadpulseError(
                f"GPIO: cannot use {what} ({error}). Give each part a free pin of its own in the settings."
            ) from error


class Panel:
    """The buttons are polled, because edge detection is broken in RPi.GPIO and loses taps in lgpio."""

    def __init__(self, hardware: Hardware, pins: Pins) -> None:
        self._clock = hardware.clock
        with claiming("the pins of the buttons, LED and buzzer") as claimed:
            factory = hardware.open_pins(pins.backend)
            self._surface, self._event = (
                claimed.enter_context(InputDevice(number, pull_up=True, pin_factory=factory)).pin
                for number in (pins.surface_button, pins.event_button)
            )
            self._outputs = [
                claimed.enter_context(OutputDevice(number, pin_factory=factory))
                for number in (pins.led, pins.buzzer)
                if number is not None
            ]
            self._claimed = claimed.pop_all()
        self._levels: Levels = (False, False)
        self._shown = (False, False)
        self._changed_s = float("-inf")

    def levels(self, now_s: float) -> Levels:
        """Debounced. A new level counts if a second look agrees, and then stands until bouncing is over."""
        seen = self._read()
        if seen != self._levels and now_s - self._changed_s >= APART_S:
            self._clock.sleep(CONFIRM_S)
            if self._read() == seen:
                self._levels, self._changed_s = seen, now_s
        return self._levels

    def show(self, light: bool, sound: bool) -> None:
        if (light, sound) != self._shown:
            self._shown = (light, sound)
            for output, on in zip(self._outputs, self._shown, strict=False):
                output.value = on

    def close(self) -> None:
        self.show(False, False)
        self._claimed.close()

    def _read(self) -> Levels:
        return not self._surface.state, not self._event.state

"""GPIO pins for gpiozero, with something wired to them."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gpiozero import PinEdgeDetectUnsupported
from gpiozero.pins.mock import MockFactory, MockPin

from simulator.chips.clock import VirtualClock

BOUNCES_S = (0.0, 0.001, 0.003, 0.004, 0.008)  # an odd number of flips


class WiredPin(MockPin):  # type: ignore[misc]
    """Keeps no history, and detects no edges, like RPi.GPIO on current kernels."""

    _state: bool

    def __init__(self, *arguments: Any) -> None:
        self.watcher: Callable[[bool], object] | None = None
        self._forced: bool | None = None
        super().__init__(*arguments)

    def force(self, high: bool | None) -> None:
        """None lets go, so that the pull decides."""
        self._forced = high

    def _get_state(self) -> bool:
        return bool(self._state) if self._forced is None else self._forced

    def _change_state(self, value: bool) -> bool:
        changed, self._state = bool(self._state != value), value
        if changed and self.watcher:
            self.watcher(value)
        return changed

    def _enable_event_detect(self) -> None:
        raise PinEdgeDetectUnsupported("Failed to add edge detection")


def wired_pins() -> MockFactory:
    pins = MockFactory(pin_class=WiredPin)
    pins.reset()  # gpiozero shares pins between its factories
    return pins


def press(clock: VirtualClock, pin: WiredPin, down_s: float, up_s: float) -> None:
    """A button to ground whose contacts bounce both ways."""
    for edge_s, closes in ((down_s, True), (up_s, False)):
        for flip, after_s in enumerate(BOUNCES_S):
            closed = closes == (flip % 2 == 0)
            clock.at(edge_s + after_s, partial(pin.force, False if closed else None))

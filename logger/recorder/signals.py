"""What the LED and the buzzer say, and when."""

import math

from roadpulse.blinks import FAULT_CODES
from roadpulse.gestures import Gesture

Pattern = list[tuple[float, float]]  # the seconds from which and until which it is on

PAUSE_S = 0.4  # of dark on each side of an answer or code
FAULT_EVERY_S = 10.0
STATES = {  # the period and the part of it that is lit, in seconds
    "searching": (1.0, 0.5),
    "recording": (1.0, 1.0),
    "labelling": (2.0, 1.85),
    "parked": (5.0, 0.1),
    "leaving": (0.25, 0.125),
}


def _pulses(count: int, on_s: float, off_s: float) -> Pattern:
    return [(n * (on_s + off_s), n * (on_s + off_s) + on_s) for n in range(count)]


def _answer(gesture: Gesture) -> Pattern:
    if gesture.action == "stop":
        return _pulses(1, 1.5, 0)
    if gesture.action == "cancel":
        return _pulses(2, 0.6, 0.2)
    return _pulses(gesture.presses, 0.13, 0.2) if gesture.label else _pulses(10, 0.07, 0.07)


class Signals:
    """An answer to a press comes first, then a fault's code every 10 s, and otherwise the state."""

    def __init__(self) -> None:
        self.state = "searching"
        self._pattern: Pattern = []
        self._began_s = self._until_s = self._fault_due_s = -math.inf
        self._audible = False
        self._faults: list[str] = []
        self._sounded: set[str] = set()

    def answer(self, gesture: Gesture, now_s: float) -> None:
        self._play(_answer(gesture), now_s, audible=True)

    def report(self, faults: list[str]) -> None:
        """Keys of FAULT_CODES. Several take turns."""
        kept = [fault for fault in self._faults if fault in faults]
        self._faults = [fault for fault in faults if fault not in kept] + kept

    def outputs(self, now_s: float) -> tuple[bool, bool]:
        """Light and sound."""
        if self._faults and now_s >= max(self._until_s, self._fault_due_s):
            fault = self._faults.pop(0)
            self._faults.append(fault)
            # Each kind sounds once, or it would drive the driver mad.
            self._play(_pulses(FAULT_CODES[fault][0], 0.35, 0.35), now_s, audible=fault not in self._sounded)
            self._sounded.add(fault)
            self._fault_due_s = now_s + FAULT_EVERY_S
        if now_s < self._until_s:
            on = any(start_s <= now_s - self._began_s < end_s for start_s, end_s in self._pattern)
            return on, on and self._audible
        period_s, lit_s = STATES[self.state]
        return now_s % period_s < lit_s, False

    def _play(self, pattern: Pattern, now_s: float, audible: bool) -> None:
        self._pattern, self._audible, self._began_s = pattern, audible, now_s + PAUSE_S
        self._until_s = self._began_s + pattern[-1][1] + PAUSE_S

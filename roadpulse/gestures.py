"""What the two buttons mean. The car's LED and the trainer's labels both come from here. Loads no numpy."""

from typing import Literal, NamedTuple

from roadpulse.drive import ButtonClasses

QUIET_S = 0.5  # a longer pause ends a count
SPAN_HOLD_S = 0.8  # of the event button
STOP_HOLD_S = 3.0  # of the surface button


class Gesture(NamedTuple):
    """From the first touch to the last release. `label` is None where the count passed the list's end."""

    action: Literal["surface", "event", "span", "stop", "cancel"]
    start_s: float
    end_s: float
    presses: int = 0
    label: str | None = None


class Decoder:
    """Give it the debounced levels at every change, and as often between as you like."""

    def __init__(self, classes: ButtonClasses) -> None:
        self._classes = classes
        self._levels = (False, False)
        self._button: Literal["surface", "event"] = "surface"
        self._count = 0
        self._first_s = self._changed_s = 0.0
        self._spent = False  # a stop or cancel has fired, and the buttons are not yet both up

    def feed(self, time_s: float, surface: bool, event: bool) -> list[Gesture]:
        done = self._wait(time_s) if self._count else []
        if (surface, event) != self._levels:
            done += self._change(time_s, surface, event)
            self._levels, self._changed_s = (surface, event), time_s
        return done

    def finish(self, time_s: float) -> list[Gesture]:
        """At the end of the drive."""
        return self.feed(time_s, False, False) + self._close(self._changed_s)

    def _wait(self, time_s: float) -> list[Gesture]:
        lasted_s = time_s - self._changed_s
        if self._levels[0] and lasted_s >= STOP_HOLD_S:
            self._count, self._spent = 0, True
            return [Gesture("stop", self._first_s, self._changed_s + STOP_HOLD_S)]
        return self._close(self._changed_s) if lasted_s >= QUIET_S and not any(self._levels) else []

    def _change(self, time_s: float, surface: bool, event: bool) -> list[Gesture]:
        if self._spent:
            self._spent = surface or event
            return []
        if surface and event:
            return self._cancel(time_s)
        if not surface and not event:
            if self._button == "event" and time_s - self._changed_s >= SPAN_HOLD_S:
                return self._close(time_s, held=True)
            # With one name there is nothing to count, so each press stands alone.
            return self._close(time_s) if len(getattr(self._classes, self._button)) == 1 else []
        button: Literal["surface", "event"] = "surface" if surface else "event"
        done = self._close(self._changed_s) if button != self._button else []
        if not self._count:
            self._button, self._first_s = button, time_s
        self._count += 1
        return done

    def _cancel(self, time_s: float) -> list[Gesture]:
        # One finger lands first, and that is no press. Presses before it are the entry to cancel.
        self._count -= any(self._levels)
        done = self._close(self._changed_s)
        self._spent = True
        return [*done, Gesture("cancel", time_s, time_s)]

    def _close(self, end_s: float, held: bool = False) -> list[Gesture]:
        count, self._count = self._count, 0
        if not count:
            return []
        names = getattr(self._classes, self._button)
        label = names[count - 1] if count <= len(names) else None
        return [Gesture("span" if held else self._button, self._first_s, end_s, count, label)]


def standing(gestures: list[Gesture]) -> list[Gesture]:
    """The entries that no later cancel has taken back."""
    entries: list[Gesture] = []
    for gesture in gestures:
        if gesture.action == "cancel":
            del entries[-1:]
        else:
            entries.append(gesture)
    return entries

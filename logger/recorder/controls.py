"""The passenger's side: takes presses, answers them, and shows how the logger is."""

from logger.recorder.hardware import Hardware, Retried
from logger.recorder.panel import Levels, Panel
from logger.recorder.signals import Signals
from roadpulse.gestures import Decoder, Gesture, standing
from roadpulse.settings import Settings

RETRY_S = 10.0


class Controls:
    def __init__(self, hardware: Hardware, settings: Settings) -> None:
        self._panel = Retried(lambda: Panel(hardware, settings.pins), RETRY_S)
        self._classes, self._signals = settings.buttons, Signals()
        self._last: Levels = (False, False)
        self.presses = (0, 0)
        self.forget()

    @property
    def fault(self) -> str | None:
        return self._panel.fault

    @property
    def levels(self) -> Levels | None:
        return self._last if self._panel.part else None

    def forget(self) -> None:
        """Each drive is labelled afresh."""
        self._decoder = Decoder(self._classes)
        self._entries: list[Gesture] = []

    @property
    def labelling(self) -> bool:
        return bool(self._entries) and self._entries[-1].action != "stop"

    def poll(self, now_s: float) -> Levels | None:
        """The buttons' levels, if they have changed."""
        levels = (False, False)
        if panel := self._panel.get(now_s):
            try:
                levels = panel.levels(now_s)
                panel.show(*self._signals.outputs(now_s))
            except Exception as error:  # each GPIO library has errors of its own
                self._panel.drop(now_s, f"GPIO: the pins have stopped working ({error}). Restart the Pi.")
        for gesture in self._decoder.feed(now_s, *levels):
            self._entries = standing([*self._entries, gesture])
            self._signals.answer(gesture, now_s)
        last, self._last = self._last, levels
        if levels == last:
            return None
        self.presses = (self.presses[0] + (levels[0] > last[0]), self.presses[1] + (levels[1] > last[1]))
        return levels

    def show(self, state: str, has_fix: bool, faults: list[str]) -> None:
        if state == "recording":
            state = "searching" if not has_fix else "labelling" if self.labelling else state
        self._signals.state = state
        self._signals.report(faults)

    def close(self) -> None:
        self._panel.close()

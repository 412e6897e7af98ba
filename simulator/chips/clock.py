"""Time that passes only when someone sleeps or the bus is busy."""

import heapq
import itertools
import math
import time
from collections.abc import Callable


class VirtualClock:
    """`speed` holds it to that many times real time; None lets it run free."""

    def __init__(self, wall_s: float, monotonic_s: float = 100.0, speed: float | None = None) -> None:
        self.now_s = monotonic_s
        self.wall_offset_s = wall_s - monotonic_s  # change it to step the system's clock
        self._speed = speed
        self._began = (monotonic_s, time.monotonic())
        self._alarms: list[tuple[float, int, Callable[[], object]]] = [(math.inf, 0, lambda: None)]
        self._order = itertools.count(1)

    def monotonic_s(self) -> float:
        return self.now_s

    def wall_s(self) -> float:
        return self.now_s + self.wall_offset_s

    def at(self, monotonic_s: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._alarms, (float(monotonic_s), next(self._order), action))

    def spend(self, seconds: float) -> None:
        until_s = self.now_s + float(seconds)
        while self._alarms[0][0] <= until_s:
            due_s, _, action = heapq.heappop(self._alarms)
            self.now_s = max(self.now_s, due_s)
            action()
        self.now_s = max(self.now_s, until_s)

    def sleep(self, seconds: float) -> None:
        self.spend(seconds)
        if self._speed:
            ahead_s = (self.now_s - self._began[0]) / self._speed - (time.monotonic() - self._began[1])
            if ahead_s > 0:
                time.sleep(ahead_s)

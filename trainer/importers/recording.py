"""What a reader hands on: channels on their own clocks, in the file's own units."""

from dataclasses import dataclass, field
from pathlib import Path

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.tables.times import Clock
from trainer.importers.options import ReadOptions


@dataclass(eq=False)
class Channel:
    """`values` has a row for each of the rising times: x, y and z; lat and lon; or one number."""

    kind: str  # accel, gravity, gyro, position, speed, gps time, or a column of buttons or codes
    title: str  # where it is in the file, for messages
    time_s: Floats
    values: Floats
    clock: Clock
    unit: str | None = None  # as the heading states it
    rank: int = 0  # among several of a kind, the lowest is taken


@dataclass
class Recording:
    path: Path
    options: ReadOptions
    format: str = "table"
    channels: list[Channel] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)  # for each quantity: the unit, and why
    notes: list[str] = field(default_factory=list)
    gravity: str | None = None  # up or down, where the app is known
    shift_s: float = 0.0  # added to the file's times to give the drive's

    @property
    def has_our_headings(self) -> bool:
        """These imply seconds, m/s², rad/s and m/s, unless the values show otherwise."""
        return self.format in ("Roadpulse", "MATLAB toolbox")

    def all(self, kind: str) -> list[Channel]:
        return sorted(
            (it for it in self.channels if it.kind == kind and len(it.time_s)), key=lambda it: it.rank
        )

    def best(self, kind: str) -> Channel | None:
        return next(iter(self.all(kind)), None)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def error(self, cause_and_cure: str) -> RoadpulseError:
        return RoadpulseError(f"{self.path}: {cause_and_cure}.")

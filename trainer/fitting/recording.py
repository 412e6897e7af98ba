"""The chosen part of one drive, ready to learn from or to be scored on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from edge_infer.frontend import Frontend, stretches
from edge_infer.motion import Motion, Sensors
from edge_infer.windows import Extractor, Windows, all_windows
from roadpulse.arrays import Bools, Columns, Floats, Ints
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.labels import IGNORE, Span
from trainer.drives import Drive
from trainer.fitting.options import Selection
from trainer.fitting.presses import move_presses

TRACK_STEP_S = 0.5


@dataclass(frozen=True, eq=False)
class Track(Columns):
    """Where the car was, twice a second: all that folds and scores need of a drive."""

    time_s: Floats
    utc_s: Floats
    lat: Floats
    lon: Floats
    speed_mps: Floats
    distance_m: Floats

    def rows_at(self, time_s: Floats) -> Ints:
        """The nearest row to each time."""
        return ((self.time_s[1:] + self.time_s[:-1]) / 2).searchsorted(time_s)


@dataclass(frozen=True, eq=False)
class Recording:
    sensors: Sensors
    stretches: list[Motion]
    labels: list[Span]  # as the user gave them
    windows: dict[Kind, list[Windows]] = field(default_factory=dict)  # of each stretch, labelled or not

    def extract(self, kind: Kind, new_extractor: Callable[[], Extractor]) -> Windows:
        """All the windows. They are kept, so that scoring need not read the drive again."""
        self.windows[kind] = [all_windows(new_extractor(), stretch) for stretch in self.stretches]
        return Windows.join(self.windows[kind] or [Windows.none(len(new_extractor().names))])

    @cached_property
    def spans(self) -> list[Span]:
        """The labels to learn from: presses are moved to their shocks."""
        return move_presses(self.labels, self.stretches, self.sensors.rate_hz)

    @cached_property
    def track(self) -> Track:
        pieces = [Track(*np.empty((6, 0)))]
        for motion in self.stretches:
            some = motion[np.flatnonzero(np.diff(motion.time_s // TRACK_STEP_S, prepend=-np.inf))]
            utc_s = some.time_s + np.nan_to_num(some.utc_offset_s)
            pieces.append(Track(some.time_s, utc_s, some.lat, some.lon, some.speed_mps, some.distance_m))
        return Track.join(pieces)


def sensors_of(drive: Drive) -> Sensors:
    """From the drive's first block."""
    frontend = Frontend()
    for block in drive.blocks():
        frontend.feed(block[:5000])
        break
    frontend.flush()
    if frontend.sensors is None:
        raise RoadpulseError(f"{drive.path}: fewer than two samples. Leave it out.")
    return frontend.sensors


def read_recording(drive: Drive, selection: Selection) -> Recording:
    frontend = Frontend(drive.calibration, drive.starting_utc_offset_s)
    whole = stretches(drive.blocks(), frontend)
    chosen = [run for motion in whole for run in _runs(motion, _is_chosen(motion, selection))]
    labels = [
        span._replace(label=IGNORE) if span.label in selection.drop else span for span in drive.labels()
    ]
    return Recording(frontend.sensors or sensors_of(drive), chosen, labels)


def _is_chosen(motion: Motion, selection: Selection) -> Bools:
    chosen = np.ones(len(motion), dtype=bool)
    if selection.since is not None:
        chosen &= motion.time_s + motion.utc_offset_s >= selection.since
    if selection.until is not None:
        chosen &= motion.time_s + motion.utc_offset_s <= selection.until
    if selection.area:
        south, west, north, east = selection.area
        chosen &= (motion.lat >= south) & (motion.lat <= north) & (motion.lon >= west) & (motion.lon <= east)
    return chosen


def _runs(motion: Motion, chosen: Bools) -> list[Motion]:
    edges = np.flatnonzero(np.diff(chosen, prepend=False, append=False))
    return [motion[first:last] for first, last in list(pairwise(edges))[::2]]

"""The recorder on an emulated rig, with a known signal and route, and faults at chosen times."""

import gzip
from functools import partial

import numpy as np

from logger.paths import Paths
from logger.recorder.loop import Recorder
from roadpulse.drive import chunk_paths, read_info
from roadpulse.samples import Samples, parse_recorded_rows
from roadpulse.settings import Settings
from simulator.chips.clock import VirtualClock
from simulator.chips.mediatek import Place
from simulator.chips.rig import Rig

BOOT_S = 100.0  # on the monotonic clock
WALL_S = 1_700_000_000.0  # the Pi's stale idea of that moment
UTC_S = 1_800_000_000.0  # the truth
SPEED_MPS = 15.0
RAMP_PERIOD_S = 2.0


def waves(time_s):
    """Each axis has its own offset, sign and frequency, so that no two can be mistaken."""
    phases = 2 * np.pi * np.outer(time_s - BOOT_S, [0.7, 1.1, 1.7, 0.9, 1.3, 0.5])
    return [1.5, -2.5, 9.0, 0.3, -0.2, 0.1] + np.sin(phases) * [1, 1.5, 2, 0.1, 0.15, 0.05]


def ramp(time_s):
    """Each sample holds its own true time, to 0.3 ms, in the x acceleration."""
    values = waves(time_s)
    values[:, 0] = 20 * ((time_s - BOOT_S) % RAMP_PERIOD_S) - 20
    return values


def time_errors_s(samples):
    """Of a recording of `ramp`: how much later each timestamp is than the truth."""
    true_s = (samples.accel_mps2[:, 0] + 20) / 20
    return (samples.time_s - WALL_S - true_s + RAMP_PERIOD_S / 2) % RAMP_PERIOD_S - RAMP_PERIOD_S / 2


def northwards(time_s):
    return Place(-33.5 + SPEED_MPS * (time_s - BOOT_S) / 111_195, -70.25, SPEED_MPS)


def rows_of(folder):
    """Read as `zcat` would, so a torn member fails."""
    chunks = chunk_paths(folder)
    return Samples.join([parse_recorded_rows(gzip.decompress(path.read_bytes())) for path in chunks])


class Car(Rig):
    """Times are seconds since the logger was switched on."""

    def __init__(self, folder, settings=None, signal=ramp, track=northwards, imu=None, gps=None):
        clock = VirtualClock(WALL_S, BOOT_S)
        super().__init__(settings or Settings(), clock, signal, track, UTC_S - BOOT_S, imu, gps)
        self.paths = Paths.under(folder)
        self.reports, self.requests = [], []

    @property
    def now_s(self):
        return self.clock.now_s - BOOT_S

    def at(self, time_s, action, *arguments):
        self.clock.at(BOOT_S + time_s, partial(action, *arguments))

    def tap(self, button, time_s, count=1, held_s=0.1):
        for number in range(count):
            down_s = BOOT_S + time_s + 0.22 * number
            self.press(button, down_s, down_s + (held_s if number == count - 1 else 0.1))

    def watch(self, number):
        """A list that fills with the times at which the pin changes, and its levels."""
        changes = []
        self.pins.pin(number).watcher = lambda high: changes.append((self.now_s, high))
        return changes

    def run(self, until_s, mistakes=()):
        """Notes each health report, and when each request to root was first seen."""
        recorder = Recorder(self.paths, self.settings, self.hardware, mistakes)
        post = recorder._messenger.post

        def note(health, progressing):
            self.reports.append((self.now_s, health, progressing))
            post(health, progressing)
            new = {path.name for path in self.paths.requests.glob("*")} - dict(self.requests).keys()
            self.requests += [(name, self.now_s) for name in sorted(new)]

        recorder._messenger.post = note
        self.at(until_s, recorder.stop)
        recorder.run()
        return self

    def health(self, time_s):
        return next(health for reported_s, health, _ in reversed(self.reports) if reported_s <= time_s)

    @property
    def folders(self):
        return sorted(self.paths.drives.glob("*"))

    def rows(self, number=0):
        return rows_of(self.folders[number])

    def info(self, number=0):
        return read_info(self.folders[number])

    def gaps(self, number=0, after_s=0.0):
        """The cause, start and end of each."""
        gaps = [(gap.cause, gap.start - WALL_S, gap.end - WALL_S) for gap in self.info(number).gaps]
        return [gap for gap in gaps if gap[2] >= after_s]

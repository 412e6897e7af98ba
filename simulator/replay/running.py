"""Runs the recorder on a virtual clock, with the courier beside it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from logger.courier import Courier
from logger.courier.models import install_local
from logger.health import CourierHealth
from logger.paths import Paths
from logger.recorder.lock import only_recorder
from logger.recorder.loop import Recorder
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path
from roadpulse.mqtt import address_of
from roadpulse.samples import Samples
from roadpulse.settings import Settings, load_settings
from simulator.chips.bus import NO_ACKNOWLEDGE
from simulator.chips.clock import VirtualClock
from simulator.chips.lsm9ds1 import ImuQuirks
from simulator.chips.mediatek import GpsQuirks
from simulator.chips.rig import Rig
from simulator.replay.passenger import Press, classes_for, presses_from_columns, presses_from_labels
from simulator.replay.playback import Playback, utc_less_timestamps_s
from trainer.drives import Drive

START_UP_S = 0.31  # from switching on to the recorder's first sample
SWITCHED_OFF_S = 120.0  # a longer gap in the drive is played as two drives
CLOCK_ERROR = -0.013  # as users have measured on real chips
COURIER_PATIENCE_S = 120.0


@dataclass(frozen=True)
class Replayed:
    drives: list[Path]  # the folders recorded
    seconds: float
    notes: list[str]  # what the user should know about this run
    courier: CourierHealth


def replay(
    drive: Drive,
    state: Path,
    *,
    settings_file: Path | None = None,
    model: Path | None = None,
    broker: str | None = None,
    speed: float | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Replayed:
    """What is recorded has the played drive's timestamps. `speed` None is as fast as it can.

    Raises RoadpulseError, after recording, if the broker refuses the car. `progress` is given the share done.
    """
    paths = Paths.under(state)
    paths = replace(paths, settings=settings_file.resolve()) if settings_file else paths
    settings, mistakes = (
        load_settings(paths.settings) if settings_file or paths.settings.exists() else (Settings(), [])
    )
    if broker:
        address_of(broker)  # a slip of the hand should not cost a whole replay
        settings = msgspec.structs.replace(
            settings, broker=msgspec.structs.replace(settings.broker, url=broker)
        )
    samples = drive.samples()
    if len(samples) < 2:
        raise RoadpulseError(f"{drive.path}: it has too few samples to play. Give a longer drive.")
    settings, presses = _prepare_passenger(drive, samples, settings)
    utc_offset_s = utc_less_timestamps_s(samples, drive.info.utc_offset_s)
    with only_recorder(paths):  # before a second courier could start here
        if model:
            install_local(paths, model)
    earlier = set(paths.drive_names())
    first_s, seconds = samples.time_s[0], float(samples.time_s[-1] - samples.time_s[0])
    with Courier(paths, settings, mistakes) as courier:
        courier.wait_until_idle(COURIER_PATIENCE_S)
        for leg in _legs(samples):
            rig = playing(leg, settings, utc_offset_s, presses, speed)
            recorder = Recorder(paths, settings, rig.hardware, mistakes)
            offset_s = rig.clock.wall_offset_s
            rig.clock.at(leg.time_s[-1] - offset_s, recorder.stop)
            for time_s in np.linspace(leg.time_s[0], leg.time_s[-1], 100).tolist():
                rig.clock.at(time_s - offset_s, partial(progress, (time_s - first_s) / seconds))
            recorder.run()
        health = courier.wait_until_idle(COURIER_PATIENCE_S + seconds / 10)
    folders = [paths.drives / name for name in paths.drive_names() if name not in earlier]
    return Replayed(folders, seconds, _notes(samples, settings, mistakes, health), health)


def playing(
    samples: Samples,
    settings: Settings,
    utc_offset_s: float | None,
    presses: list[Press],
    speed: float | None = None,
) -> Rig:
    """A logger just switched on, whose receiver is warm. Gaps in the drive are played as a dead bus."""
    clock = VirtualClock(float(samples.time_s[0]) - START_UP_S, speed=speed)
    offset_s = clock.wall_offset_s
    playback = Playback(samples, offset_s, settings.imu.rate_hz)
    rig = Rig(
        settings,
        clock,
        playback.signal,
        playback.track,
        None if utc_offset_s is None else utc_offset_s + offset_s,
        ImuQuirks(clock_error=CLOCK_ERROR),
        GpsQuirks(talker="GN", battery=True),
    )
    rig.gps.configure(115200, 100)
    for start_s, end_s in playback.gaps_s:
        clock.at(start_s, partial(setattr, rig.bus, "failing", NO_ACKNOWLEDGE))
        clock.at(end_s, partial(setattr, rig.bus, "failing", None))
    for down_s, up_s, button in presses:
        if down_s >= samples.time_s[0]:
            rig.press(button, down_s - offset_s, up_s - offset_s)
    return rig


def _prepare_passenger(drive: Drive, samples: Samples, settings: Settings) -> tuple[Settings, list[Press]]:
    if samples.buttons.any() and not labels_path(drive.path).exists():
        return msgspec.structs.replace(settings, buttons=drive.info.buttons), presses_from_columns(samples)
    labels = drive.labels()
    classes = classes_for(labels, settings.buttons)
    return msgspec.structs.replace(settings, buttons=classes), presses_from_labels(labels, classes)


def _legs(samples: Samples) -> list[Samples]:
    starts = np.flatnonzero(np.diff(samples.time_s) > SWITCHED_OFF_S) + 1
    return [samples[a:b] for a, b in pairwise([0, *starts.tolist(), len(samples)]) if b - a > 1]


def _notes(samples: Samples, settings: Settings, mistakes: list[str], health: CourierHealth) -> list[str]:
    faults = [fault for fault in health.faults if fault not in mistakes]
    notes = [*mistakes, *faults]
    if settings.broker.url and not health.broker_connected:
        if faults:
            raise RoadpulseError(f"{faults[0]} The drive is recorded, and its findings wait on disk.")
        notes.append(f"The broker is out of reach. {health.unsent_findings} findings wait on disk.")
    if samples.gyro_radps is None:
        notes.append("The drive has no gyroscope, so the emulated one read zero throughout.")
    return notes

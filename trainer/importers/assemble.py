"""From a recording's channels to samples: one row for each acceleration, in our units, on one clock."""

from dataclasses import replace

import numpy as np
import polars as pl

from edge_infer.frontend import gap_s, rate_hz
from roadpulse.arrays import Floats
from roadpulse.drive import BUTTON_COLUMNS
from roadpulse.samples import Samples
from roadpulse.tables.sources import Source
from roadpulse.tables.times import parse_times
from trainer.importers import gpx, physics, units
from trainer.importers.recording import Channel, Recording

LEAST_GYRO_COVER = 0.9  # below it the gyroscope goes, above it the rows without one
FIX_WITHIN_S = 0.15  # of the row that carries it, at least


def assemble(recording: Recording, tracks: list[Source]) -> Samples:
    accel = units.choose_accel(recording)
    if len(accel.time_s) < 2:
        raise recording.error("it holds fewer than two samples. Give a longer recording")
    _keep_to_one_clock(recording, accel)
    _date(recording, accel, tracks)
    accel, gyro = _with_gyro(recording, accel)
    position, speed, time_s = recording.best("position"), recording.best("speed"), accel.time_s
    turning = None
    if gyro and position:
        turning = physics.turning(time_s, accel.values, gyro.values, position.time_s, position.values)
    lat, lon = _on_rows(position, time_s, 2).T
    speed_mps = _on_rows(speed, time_s)[:, 0]
    buttons = np.hstack([_on_rows(recording.best(name), time_s) for name in BUTTON_COLUMNS])
    return Samples(
        np.round(time_s + recording.shift_s, 6) if recording.shift_s else time_s,
        accel.values * units.gravity_sign(accel, gyro is not None, turning, recording),
        units.scaled(gyro.values, units.gyro_scale(gyro, turning, recording)) if gyro else None,
        _on_rows(recording.best("gps time"), time_s)[:, 0],
        lat,
        lon,
        units.scaled(speed_mps, units.speed_scale(speed, position, recording)) if speed else speed_mps,
        (buttons > 0).astype(float),
    )


def _keep_to_one_clock(recording: Recording, accel: Channel) -> None:
    """Tables of one export that count time differently cannot be laid side by side."""
    for channel in list(recording.channels):
        if len(channel.time_s) and (
            channel.time_s[0] > accel.time_s[-1] or channel.time_s[-1] < accel.time_s[0]
        ):
            recording.channels.remove(channel)
            if channel.kind in ("gyro", "position", "speed"):
                recording.note(f"Left out {channel.title}, whose times do not meet the accelerometer's.")


def _date(recording: Recording, accel: Channel, tracks: list[Source]) -> None:
    """Sets the shift from the file's clock to UTC, as far as anything shows it."""
    options = recording.options
    if options.start and accel.clock in ("elapsed", "time of day"):
        seconds, accel.clock = parse_times(
            pl.Series([options.start]), lambda _: options.date_order != "month-first"
        )
        if np.isnan(seconds[0]) or accel.clock == "time of day":
            raise recording.error(
                f"--start {options.start} is no date and time. Write it like 2024-02-01T13:45:00+01:00"
            )
        start_s = float(seconds[0] - accel.time_s[0])
        for channel in {accel, *recording.channels}:
            channel.time_s = np.round(channel.time_s + start_s, 6)
    wants_track = options.gpx or not (recording.best("position") or recording.format == "Roadpulse")
    shift_s = gpx.add_track(recording, accel, tracks) if wants_track else None
    if shift_s is None and accel.clock == "local":
        if options.utc_offset_h is not None:
            shift_s = -3600 * options.utc_offset_h
        elif not recording.best("gps time"):
            recording.note(
                "Its times name no time zone, and were taken as UTC. Give --utc-offset if they are local."
            )
    recording.shift_s = shift_s or 0.0


def _with_gyro(recording: Recording, accel: Channel) -> tuple[Channel, Channel | None]:
    gyro = recording.best("gyro")
    if gyro is None:
        return accel, None
    if not gyro.values.any() and recording.format != "Roadpulse":
        recording.note(f"Left out {gyro.title}, which hold only zeros.")
        return accel, None
    values = units.at_times(gyro, accel.time_s)
    known = np.isfinite(values).all(axis=1)
    if known.mean() < LEAST_GYRO_COVER:
        recording.note(f"Left out {gyro.title}, which cover only {known.mean():.0%} of the drive.")
        return accel, None
    if not known.all():
        recording.note(f"Rows in the gyroscope's gaps were left out: {(~known).sum()}.")
        accel = replace(accel, time_s=accel.time_s[known], values=accel.values[known])
    return accel, replace(gyro, time_s=accel.time_s, values=values[known])


def _on_rows(channel: Channel | None, time_s: Floats, width: int = 1) -> Floats:
    """Each reading goes on the nearest row. One that falls in a gap is lost."""
    cells = np.full((len(time_s), width), np.nan)
    if channel:
        rows = np.searchsorted((time_s[1:] + time_s[:-1]) / 2, channel.time_s)
        away_s = np.abs(time_s[rows] - channel.time_s)
        order = np.argsort(-away_s, kind="stable")  # the nearest is written last
        order = order[away_s[order] <= max(FIX_WITHIN_S, gap_s(rate_hz(time_s)) / 2)]
        cells[rows[order]] = channel.values[order]
    return cells

"""Settles each channel's unit and sign from the options, the headings and physics, or else asks."""

from dataclasses import replace

import numpy as np

from edge_infer.frontend import gap_s, rate_hz
from roadpulse.arrays import Floats
from roadpulse.samples import GRAVITY_MPS2
from trainer.importers import physics
from trainer.importers.options import ACCEL_UNITS, GYRO_UNITS, SPEED_UNITS
from trainer.importers.recording import Channel, Recording

BRIDGE_S = 0.3  # a slower signal may start late, stop early or stumble for so long
SURE_RATIOS = 10  # to overrule a heading
LEAST_COUNTS_PER_G = 50


def scaled(values: Floats, scale: float) -> Floats:
    return values if scale == 1 else np.round(values * scale, 6)


def at_times(channel: Channel, time_s: Floats) -> Floats:
    """The channel's values at another sensor's times, and NaN in its gaps."""
    own_s = channel.time_s
    if np.array_equal(own_s, time_s):
        return channel.values
    if len(own_s) < 2:
        return np.full((len(time_s), 3), np.nan)
    after = np.searchsorted(own_s, time_s).clip(1, len(own_s) - 1)
    exact = (own_s[after] == time_s) | (own_s[after - 1] == time_s)
    values = np.column_stack([np.interp(time_s, own_s, axis) for axis in channel.values.T])
    values[~exact] = values[~exact].round(6)
    in_gap = ~exact & (own_s[after] - own_s[after - 1] > max(BRIDGE_S, gap_s(rate_hz(own_s))))
    values[in_gap | (time_s < own_s[0] - BRIDGE_S) | (time_s > own_s[-1] + BRIDGE_S)] = np.nan
    return values


def _steady_size(channel: Channel) -> float | None:
    return physics.steady_size(channel.time_s, channel.values)


def choose_accel(recording: Recording) -> Channel:
    """In m/s², with gravity. Headings do not settle this: `linear acceleration` has gravity in ROS."""
    for channel in recording.all("g"):
        is_force = channel.unit in ACCEL_UNITS or physics.accel_unit(_steady_size(channel))
        channel.kind = "gyro" if not is_force else "gravity" if recording.all("accel") else "accel"
    candidates = recording.all("accel") or recording.all("bare")
    if not candidates:
        raise recording.error(
            "no row holds three accelerations. Export it again, or name them with --column x-accel=HEADING"
        )
    gravity = recording.best("gravity")
    whole = [it for it in candidates if _gravity_scale(it, recording)]
    linear = [it for it in candidates if it not in whole]
    if whole and not (gravity and linear and linear[0].rank < whole[0].rank):
        if len(whole) > 1 and whole[0].rank == whole[1].rank:
            raise recording.error(
                f"both {whole[0].title} and {whole[1].title} are accelerations with gravity. Choose with "
                "--column x-accel=HEADING and likewise y and z, or give each drive's file on its own"
            )
        scale, recording.units["acceleration"] = _gravity_scale(whole[0], recording) or (1.0, "")
        return replace(whole[0], values=scaled(whole[0].values, scale))
    return _add_gravity(linear[0], gravity, recording)


def _gravity_scale(channel: Channel, recording: Recording) -> tuple[float, str] | None:
    """What turns it into m/s², and why; None if it holds no gravity."""
    size, given = _steady_size(channel), recording.options.accel_unit
    shown = physics.accel_unit(size)
    stated = given or channel.unit or ("m/s2" if recording.has_our_headings else None)
    if shown and given and abs(ACCEL_UNITS[given] / ACCEL_UNITS[shown] - 1) > 0.1:
        raise recording.error(
            f"gravity measures {size:.3g} in {channel.title}, which is {shown}. Leave out --accel-unit"
        )
    if stated and (not shown or abs(ACCEL_UNITS[stated] / ACCEL_UNITS[shown] - 1) < 0.1):
        sizes = np.linalg.norm(physics.second_means(channel.time_s, channel.values)[1], axis=1)
        if 0.4 < np.median(sizes) * ACCEL_UNITS[stated] / GRAVITY_MPS2 < 2.5:
            return ACCEL_UNITS[stated], f"{stated}, {_source(given, channel)}"
    if shown:
        return ACCEL_UNITS[shown], f"{shown}, by gravity's size"
    if size and size > LEAST_COUNTS_PER_G and channel.kind == "accel" and not (channel.values % 1).any():
        return GRAVITY_MPS2 / size, f"counts, {size:.0f} to a g, by gravity's size"
    return None


def _source(given: str | None, channel: Channel) -> str:
    return "as given" if given else "by its heading" if channel.unit else "by the format"


def _add_gravity(linear: Channel, gravity: Channel | None, recording: Recording) -> Channel:
    options = recording.options
    gravity_unit = physics.accel_unit(_steady_size(gravity)) if gravity else None
    unit = (
        options.accel_unit or linear.unit or gravity_unit or ("m/s2" if recording.has_our_headings else None)
    )
    if gravity and gravity_unit:
        added, whence = at_times(gravity, linear.time_s) * ACCEL_UNITS[gravity_unit], f"from {gravity.title}"
    elif axis := options.add_gravity:
        added = GRAVITY_MPS2 * np.eye(3)["xyz".index(axis[-1])] * (-1 if axis[0] == "-" else 1)
        whence, recording.gravity = f"along {axis}", "up"
    else:
        raise recording.error(
            f"there is no gravity in {linear.title}, so nothing shows which way is up. Record the "
            "acceleration with gravity, or name the axis that pointed up, as in --add-gravity z"
        )
    if unit is None:
        raise recording.error(f"without gravity, nothing shows the unit of {linear.title}. Give --accel-unit")
    recording.units["acceleration"] = f"{unit}, with gravity added {whence}"
    values = np.round(linear.values * ACCEL_UNITS[unit] + added, 6)
    known = np.isfinite(values).all(axis=1)
    if not known.all():
        recording.note(f"Rows without a reading of gravity were left out: {(~known).sum()}.")
    return replace(linear, time_s=linear.time_s[known], values=values[known])


def speed_scale(speed: Channel, position: Channel | None, recording: Recording) -> float:
    given = recording.options.speed_unit
    stated = given or speed.unit or ("m/s" if recording.has_our_headings else None)
    ratios = np.empty(0)
    if position:
        ratios = physics.speed_ratios(position.time_s, position.values, speed.time_s, speed.values[:, 0])
    shown = physics.speed_unit(ratios, SURE_RATIOS if stated else 3)
    if shown and shown != stated and not given and {shown, stated} != {"mph", "knots"}:
        unit, why = shown, "by the positions" + (f", not {stated}" if stated else "")
    elif stated:
        unit, why = (
            stated,
            _source(given, speed)
            + (f", though the positions show {shown}" if shown not in (None, stated) else ""),
        )
    elif speed.values.max() < 1:
        unit, why = "m/s", "which hardly matters at a standstill"
    else:
        raise recording.error(
            f"neither its heading nor the positions show the unit of {speed.title}. "
            f"Give --speed-unit {', '.join(SPEED_UNITS)}, or leave it out with --column speed="
        )
    recording.units["speed"] = f"{unit}, {why}"
    return SPEED_UNITS[unit]


def gyro_scale(gyro: Channel, turning: physics.Turning | None, recording: Recording) -> float:
    given, rate = recording.options.gyro_unit, physics.usual_rate(gyro.values)
    stated = given or gyro.unit or ("rad/s" if recording.has_our_headings else None)
    if turning and turning.gyro_unit != stated and not given:
        unit, why = turning.gyro_unit, "by the track's turns"
    elif stated and (
        given or rate < (physics.SURELY_DEG if stated == "rad/s" and not turning else physics.SURELY_NEITHER)
    ):
        unit, why = stated, _source(given, gyro)
    elif rate < physics.SURELY_RAD or physics.SURELY_DEG <= rate < physics.SURELY_NEITHER:
        unit, why = "rad/s" if rate < physics.SURELY_RAD else "deg/s", "by its size"
    else:
        raise recording.error(
            f"{gyro.title} reach {rate:.3g}, which leaves their unit open. "
            "Give --gyro-unit rad/s or deg/s, or leave them out with --column x-gyro="
        )
    recording.units["rotation"] = f"{unit}, {why}"
    return GYRO_UNITS[unit]


def gravity_sign(
    accel: Channel, has_gyro: bool, turning: physics.Turning | None, recording: Recording
) -> int:
    """An accelerometer at rest reads upwards. iOS turns all three axes round, which swaps left and right."""
    reasons = {
        "as given": recording.options.gravity,
        "by the format": "up" if recording.format == "Roadpulse" else None,
        "by the track's turns": turning.gravity if turning else None,
        "by the app": recording.gravity,
    }
    why, way = next(((why, way) for why, way in reasons.items() if way), ("", None))
    if way is None:
        _, y, z = np.median(accel.values, axis=0) / GRAVITY_MPS2
        if has_gyro and y + z < -0.6:
            raise recording.error(
                f"gravity is negative in {accel.title}, as on an iPhone or an upturned sensor, and no turn "
                "on a track tells which. Give --gravity down for an iPhone, else --gravity up"
            )
        why, way = "assumed (an iPhone may need --gravity down)", "up"
    recording.units["gravity"] = f"{way}, {why}"
    return 1 if way == "up" else -1

"""A GPX track, for a file that has no positions of its own."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import polars as pl

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.tables.sources import Source
from roadpulse.tables.times import DAY_S, parse_times
from trainer.importers.recording import Channel, Recording

ZONES_H = (*range(-12, 15), -9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75)
AHEAD_OF_SUN_H = (-1.5, 3.5)  # how far civil time strays from the longitude's
LEAST_OVERLAP = 0.5  # of the shorter of the two
DATE_IN_NAME = re.compile(r"(20\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)")


def read_track(source: Source) -> Channel:
    points = []
    try:
        with source.open() as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag.rpartition("}")[2] == "trkpt":
                    points.append((element.findtext("{*}time"), element.get("lat"), element.get("lon")))
                    element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise RoadpulseError(f"{source}: not a whole GPX file ({error}). Export it again.") from error
    frame = pl.DataFrame(points, dict.fromkeys(("time", "lat", "lon"), pl.String), orient="row")
    frame = frame.select(pl.all().str.strip_chars())
    time_s = parse_times(frame["time"], lambda _: True).seconds
    position = frame.select("lat", "lon").cast(pl.Float64, strict=False).to_numpy()
    usable = np.isfinite(time_s) & np.isfinite(position).all(axis=1) & position.any(axis=1)
    if not usable.any():
        raise RoadpulseError(f"{source}: no track point has a time. Export a recorded track, not a route.")
    time_s, firsts = np.unique(time_s[usable], return_index=True)
    return Channel("position", source.name, time_s, position[usable][firsts], "utc")


def add_track(recording: Recording, accel: Channel, companions: list[Source]) -> float | None:
    """Adds the track that covers the drive, on the file's clock. Gives what turns that clock into UTC."""
    if recording.options.gpx:
        tracks = [read_track(Source.of(recording.options.gpx))]
    else:
        tracks = list(_readable(companions, recording))
    if not tracks:
        return None
    fits = [(track, shift_s) for track in tracks for shift_s in _shifts_s(recording, accel, track)]
    if len({track for track, _ in fits}) > 1:
        raise recording.error(
            f"both {fits[0][0].title} and {fits[-1][0].title} cover it. Choose one with --gpx"
        )
    if len(fits) > 1:
        raise recording.error(
            f"its local times fit {fits[0][0].title} in more than one time zone. Give --utc-offset"
        )
    if not fits:
        cure = "Give --start" if accel.clock == "elapsed" else "Check --utc-offset and --gpx"
        if recording.options.gpx:
            raise recording.error(f"its times do not meet those of {tracks[0].title}. {cure}")
        recording.note(f"No GPX track beside it covers its times, so it has no positions. {cure}.")
        return None
    track, shift_s = fits[0]
    zone_h = (12 - shift_s / 3600) % 24 - 12
    recording.note(f"Positions are from {track.title}" + (f", at UTC{zone_h:+g}." if shift_s else "."))
    recording.channels.append(replace(track, time_s=track.time_s - shift_s, clock=accel.clock, rank=-1))
    return shift_s


def _readable(sources: list[Source], recording: Recording) -> Iterator[Channel]:
    for source in sources:
        try:
            yield read_track(source)
        except RoadpulseError as error:
            recording.note(f"Left out {error}")


def _shifts_s(recording: Recording, accel: Channel, track: Channel) -> list[float]:
    """Those that lay the drive best over the track."""
    if accel.clock == "elapsed":
        return []
    zones_h: Floats = np.array(ZONES_H)
    if accel.clock == "utc":
        zones_h = np.zeros(1)
    elif recording.options.utc_offset_h is not None:
        zones_h = np.array([recording.options.utc_offset_h])
    else:
        ahead_h = (zones_h - track.values[0, 1] / 15 + 12) % 24 - 12
        zones_h = zones_h[(ahead_h >= AHEAD_OF_SUN_H[0]) & (ahead_h <= AHEAD_OF_SUN_H[1])]
    days = np.zeros(1)
    if accel.clock == "time of day":
        days = np.arange(track.time_s[0] // DAY_S - 1, track.time_s[-1] // DAY_S + 2)
        if named := DATE_IN_NAME.search(recording.path.name):
            day = parse_times(pl.Series(["-".join(named.groups())]), lambda _: True).seconds[0] / DAY_S
            days = days[~(np.abs(days - day) > 0)]
    shifts_s = np.unique(days[:, None] * DAY_S - zones_h * 3600)
    (first_s, last_s), (start_s, end_s) = accel.time_s[[0, -1]], track.time_s[[0, -1]]
    overlaps_s = np.minimum(last_s + shifts_s, end_s) - np.maximum(first_s + shifts_s, start_s)
    enough_s = max(LEAST_OVERLAP * min(last_s - first_s, end_s - start_s), 0.9 * overlaps_s.max(initial=0))
    return [float(shift_s) for shift_s in shifts_s[overlaps_s >= enough_s]]

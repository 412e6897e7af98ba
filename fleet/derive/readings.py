"""What a leg says about each segment that it crossed, packed as it is stored."""

from statistics import median

import msgspec
import numpy as np

from fleet.derive.leg import Leg
from fleet.roads import Matcher, Network, Reading, survey
from fleet.roads.network import NONE
from roadpulse.geo import distance_m
from roadpulse.labels import NOTHING

ROW = np.dtype(
    [("segment", "<i4"), ("utc", "<u4"), ("surface", "<i2"), ("event", "<i2"), ("roughness", "<f4")]
)
GPS_ERROR_M = 15.0


class Packed(msgspec.Struct):
    labels: list[str] = []  # what the rows' `surface` and `event` count in
    rows: bytes = b""


NO_READINGS = msgspec.msgpack.encode(Packed())


def pack_readings(matcher: Matcher | None, leg: Leg) -> bytes:
    readings = sorted(survey(matcher, leg.findings), key=lambda each: each.utc) if matcher else []
    if not matcher or not readings:
        return NO_READINGS
    offset_s = median(finding.utc - finding.start for finding in leg.findings if finding.utc is not None)
    first_s, last_s = leg.span_s
    labels: dict[str, int] = {}

    def code(label: str | None) -> int:
        return NONE if label is None else labels.setdefault(label, len(labels))

    rows = [
        (matcher.network.rows[each.segment], each.utc, code(each.surface), code(event), each.roughness)
        for each, event in zip(readings, _event_votes(matcher.network, readings, leg), strict=True)
        if first_s <= each.utc - offset_s < last_s
    ]
    return msgspec.msgpack.encode(Packed(list(labels), np.array(rows, ROW).tobytes()))


def _event_votes(network: Network, readings: list[Reading], leg: Leg) -> list[str | None]:
    """The hardest event of each traversal. One that looked for events and found none votes `good`."""
    votes = [NOTHING["event"] if reading.events_assessed else None for reading in readings]
    starts_utc = np.array([reading.utc for reading in readings])
    events = [finding for finding in leg.findings if finding.kind == "event" and finding.label]
    for event in sorted(events, key=lambda event: event.severity or 0):
        if event.utc is None or event.lat is None or event.lon is None:
            continue
        row = int(starts_utc.searchsorted(event.utc + (event.end - event.start) / 2, "right")) - 1
        segment = network.rows[readings[row].segment]
        lon, lat = network.points(segment)[0]
        if row >= 0 and distance_m(lat, lon, event.lat, event.lon) <= network.length_m[segment] + GPS_ERROR_M:
            votes[row] = event.label
    return votes

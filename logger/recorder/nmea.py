"""From the receiver's bytes to sentences, and from RMC sentences to fixes."""

import math
from datetime import datetime
from typing import NamedTuple

import pynmea2

MPS_PER_KNOT = 1852 / 3600
ROLLOVER_S = 7168 * 86_400
FIRST_ROLLOVER_UTC_S = 935_280_000  # August 1999. An earlier date is a receiver's "not known yet".
FASTEST_MPS = 515.0  # civil receivers stop there
LONGEST_LINE = 512
SIGNS = {"N": 1, "E": 1, "S": -1, "W": -1}


class Fix(NamedTuple):
    receiver_s: float  # whatever date it shows
    utc_s: float | None  # once that date can be trusted
    lat: float | None
    lon: float | None
    speed_mps: float | None


class Sentences:
    """Gives only whole sentences with a right checksum, so noise from a wrong baud is harmless."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[pynmea2.NMEASentence]:
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest, sentences = rest[-LONGEST_LINE:], []
        for line in lines:
            try:
                sentences.append(pynmea2.parse(line[line.rindex(b"$") :].decode("ascii"), check=True))
            except (ValueError, LookupError):
                continue
        return sentences


def fix_of(rmc: pynmea2.RMC, earliest_utc_s: float) -> Fix | None:
    """None without a fix, or with one that is only the receiver's guess."""
    # The named fields would cost more than all the rest of a fix's handling.
    if rmc.data[1:2] != ["A"] or rmc.data[11:12] in (["E"], ["N"]):
        return None
    try:
        clock, _, north, north_side, east, east_side, knots, _, date = rmc.data[:9]
        year = f"{19 if date[4:] >= '69' else 20}{date[4:]}"
        receiver_s = round(datetime.fromisoformat(f"{year}-{date[2:4]}-{date[:2]}T{clock}Z").timestamp(), 3)
        lat, lon = (
            (_degrees(north, north_side), _degrees(east, east_side)) if north and east else (None, None)
        )
        speed_mps = float(knots) * MPS_PER_KNOT if knots else None
    except (KeyError, ValueError):
        return None
    if not (abs(lat or 0) <= 90 and abs(lon or 0) <= 180 and 0 <= (speed_mps or 0) < FASTEST_MPS):
        return None
    if receiver_s < FIRST_ROLLOVER_UTC_S:
        return Fix(receiver_s, None, lat, lon, speed_mps)
    rollovers = max(0, math.ceil((earliest_utc_s - receiver_s) / ROLLOVER_S))
    return Fix(receiver_s, receiver_s + rollovers * ROLLOVER_S, lat, lon, speed_mps)


def _degrees(degrees_and_minutes: str, side: str) -> float:
    return SIGNS[side] * float(pynmea2.dm_to_sd(degrees_and_minutes))

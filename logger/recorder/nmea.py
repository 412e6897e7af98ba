"""From the receiver's bytes to sentences, and from RMC sentences to fixes."""

import importlib
import math
from typing import NamedTuple

import pynmea2

MPS_PER_KNOT = 1852 / 3600
ROLLOVER_S = 7168 * 86_400
FIRST_ROLLOVER_UTC_S = 935_280_000  # August 1999. An earlier date is a receiver's "not known yet".
FASTEST_MPS = 515.0  # civil receivers stop there
LONGEST_LINE = 512

# pynmea2 would load it at the first fix: from the card, in the sampling thread.
importlib.import_module("_strptime")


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
    if rmc.status != "A" or rmc.data[11:12] in (["E"], ["N"]):
        return None
    try:
        receiver_s = round(rmc.datetime.timestamp(), 3)
        lat, lon = (rmc.latitude, rmc.longitude) if rmc.lat and rmc.lon else (None, None)
        speed_mps = None if rmc.spd_over_grnd is None else float(rmc.spd_over_grnd) * MPS_PER_KNOT
    except (TypeError, ValueError):  # fields are converted only now
        return None
    if not (abs(lat or 0) <= 90 and abs(lon or 0) <= 180 and 0 <= (speed_mps or 0) < FASTEST_MPS):
        return None
    if receiver_s < FIRST_ROLLOVER_UTC_S:
        return Fix(receiver_s, None, lat, lon, speed_mps)
    rollovers = max(0, math.ceil((earliest_utc_s - receiver_s) / ROLLOVER_S))
    return Fix(receiver_s, receiver_s + rollovers * ROLLOVER_S, lat, lon, speed_mps)

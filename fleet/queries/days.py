"""Dates are whole days in UTC, so that stepping through time cannot follow a vehicle."""

import math
import time

from fleet.fusion.votes import DAY_S
from roadpulse.errors import RoadpulseError


def day_start(utc: float) -> float:
    return utc // DAY_S * DAY_S


def day_end(utc: float) -> float:
    return day_start(utc) + DAY_S - 0.001


def past_day_end(at_s: float | None) -> float | None:
    """None for today or later."""
    if at_s is not None and not math.isfinite(at_s):
        raise RoadpulseError(f"{at_s} is not a date. Give Unix seconds.")
    return None if at_s is None or day_end(at_s) >= time.time() else day_end(at_s)

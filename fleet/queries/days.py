"""Dates are whole days in UTC, so that stepping through time cannot follow a vehicle."""

import math
import time
from collections.abc import Hashable

import sqlalchemy as sa

from fleet.derive.learning import LEARNT
from fleet.fusion.votes import DAY_S
from fleet.store.blobs import blob_version
from fleet.store.network import NETWORK
from fleet.store.tables import legs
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


def version_until(connection: sa.Connection, until_s: float) -> Hashable:
    """Of what a past date's map rests on. Cars that are driving now do not change it."""
    earlier = sa.select(sa.func.count(), sa.func.max(legs.c.version)).where(legs.c.first_utc < until_s + 1)
    wholes = blob_version(connection, NETWORK), blob_version(connection, LEARNT)
    return until_s, *wholes, *connection.execute(earlier).one()

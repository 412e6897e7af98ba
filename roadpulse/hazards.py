"""The hazard message: retained on `roadpulse/v1/hazards/ID`, and cleared by an empty message."""

import msgspec

from roadpulse.messages import HAZARDS


class Hazard(msgspec.Struct, frozen=True):
    """A reader drops it at `expires_utc`, since the server may not be there to clear it."""

    id: str
    label: str
    lat: float
    lon: float
    heading_deg: float | None  # of the traffic that meets it, clockwise from north
    expires_utc: float


def hazard_topic(hazard_id: str) -> str:
    return f"{HAZARDS}/{hazard_id}"

"""Places, visits and verdicts are stored. A defect is worked out from them for any date."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

EVENT, SWERVE = "event", "swerve"
VerdictState = Literal["false", "known_structure", "repaired", "open"]  # "open" withdraws the one before


class Place(NamedTuple):
    id: str
    kind: str  # EVENT or SWERVE
    lat: float
    lon: float
    heading_deg: float | None  # of the traffic that meets it
    hits: int
    label: str


class Visit(NamedTuple):
    """One pass over a place. From `label` on, the fields are None unless it found something there."""

    place: str
    drive: str
    vehicle: str
    utc: float
    label: str | None
    confidence: float | None
    severity: float | None
    start: float  # in the drive's own timestamps
    end: float
    starter: bool  # whether the starter model judged it
    lat: float | None = None
    lon: float | None = None


class Verdict(NamedTuple):
    place: str
    utc: float
    state: str  # a VerdictState
    user: str


class Defect(msgspec.Struct, kw_only=True):
    id: str
    kind: str
    label: str
    lat: float
    lon: float
    heading_deg: float | None
    state: str  # new, confirmed, came_back, no_longer_detected, or that of a verdict
    verdict: str | None
    hits: int  # these figures cover the time since it appeared, or came back
    passes: int
    vehicles: int
    severity: float | None
    first_utc: float  # these three are the start of an hour
    last_utc: float
    confirmed_utc: float | None
    urgent: bool
    starter: bool
    score: float
    reasons: list[str]
    street: str = ""
    segment: str | None = None


def likeliest_label(hits: Iterable[Visit]) -> str:
    weights = Counter[str]()
    for hit in hits:
        weights[str(hit.label)] += round(1000 * (1.0 if hit.confidence is None else hit.confidence))
    return max(sorted(weights), key=weights.__getitem__)

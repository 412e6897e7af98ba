"""Findings as one type each, for a `match` statement."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from roadpulse.findings import Finding

Side = Literal["left", "right"]


@dataclass(frozen=True)
class Happening:
    _: KW_ONLY
    finding: Finding  # its time, place and confidence


@dataclass(frozen=True)
class LaneChange(Happening):
    side: Side
    sideways_m: float | None  # positive to the left, like every angle and distance here


@dataclass(frozen=True)
class Avoidance(Happening):
    side: Side
    sideways_m: float | None


@dataclass(frozen=True)
class Turn(Happening):
    side: Side
    angle_deg: float | None


@dataclass(frozen=True)
class UTurn(Happening):
    side: Side
    angle_deg: float | None


@dataclass(frozen=True)
class Overtake(Happening):
    """It follows the second of its two lane changes."""


@dataclass(frozen=True)
class OwnManoeuvre(Happening):
    """Of a class that the model's maker labelled."""

    label: str


@dataclass(frozen=True)
class RoadEvent(Happening):
    label: str
    severity: float | None


@dataclass(frozen=True)
class Surface(Happening):
    label: str


@dataclass(frozen=True)
class Roughness(Happening):
    estimated_iri_m_per_km: float | None


def happening_of(finding: Finding) -> Happening | None:
    """None for a `pass`, which only a fleet server needs."""
    label = finding.label or ""
    match finding.kind, *label.rsplit("_", 1):
        case "manoeuvre", "lane_change" | "avoidance" as name, "left" | "right" as side:
            shift = LaneChange if name == "lane_change" else Avoidance
            return shift(_side(side), finding.sideways_m, finding=finding)
        case "manoeuvre", "turn" | "u_turn" as name, "left" | "right" as side:
            return (Turn if name == "turn" else UTurn)(_side(side), finding.angle_deg, finding=finding)
        case "manoeuvre", "overtake":
            return Overtake(finding=finding)
        case "manoeuvre", *_:
            return OwnManoeuvre(label, finding=finding)
        case "event", *_:
            return RoadEvent(label, finding.severity, finding=finding)
        case "surface", *_:
            return Surface(label, finding=finding)
        case "roughness", *_:
            return Roughness(finding.value, finding=finding)
    return None


def _side(name: str) -> Side:
    return "left" if name == "left" else "right"

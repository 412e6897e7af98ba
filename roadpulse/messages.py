"""MQTT topics, and the messages other than findings and models."""

import re

import msgspec

from roadpulse.errors import RoadpulseError

ROOT = "roadpulse/v1"
HAZARDS = f"{ROOT}/hazards"
VEHICLE_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?")
RESERVED_NAMES = ("hazards", "server", "trainer")


def topic(vehicle: str, leaf: str) -> str:
    """`leaf` is a kind, `status`, `model` or `receipt`."""
    return f"{ROOT}/{vehicle}/{leaf}"


def check_vehicle_name(name: str) -> str:
    """The name also serves as a topic level, a login, a host name and a folder."""
    if name in RESERVED_NAMES:
        raise RoadpulseError(f"{name!r} is reserved and cannot name a vehicle. Choose another name.")
    if not VEHICLE_NAME.fullmatch(name):
        raise RoadpulseError(
            f"{name!r} cannot name a vehicle. Use up to 40 lower-case letters, digits and inner hyphens."
        )
    return name


class Receipt(msgspec.Struct, frozen=True):
    """The highest unbroken sequence number that the server has committed; 0 for none."""

    drive: str
    run: str
    sequence: int


class KindSummary(msgspec.Struct, frozen=True):
    origin: str  # "user" or "starter"
    classes: list[str]
    confusion: list[list[int]]  # cross-validated counts, true class by row; may be empty


class ModelSummary(msgspec.Struct, frozen=True):
    id: str
    kinds: dict[str, KindSummary]


class Shipment(msgspec.Struct, frozen=True):
    """What became of the newest model sent to the car."""

    digest: str  # SHA-256 of the message, so that even an unreadable one can be named
    state: str  # "waiting" for the next drive, "running" or "refused"
    reason: str | None = None


class DriveTotals(msgspec.Struct, frozen=True):
    id: str
    seconds: float
    km: float
    findings: dict[str, int]  # by kind


class Status(msgspec.Struct, kw_only=True):
    """Retained. Never holds a position."""

    online: bool = True
    software: str = ""
    recording: bool = False
    faults: list[str] = []  # one readable line each; empty when healthy
    unsent_findings: int = 0
    last_drive: DriveTotals | None = None
    model: ModelSummary | None = None
    shipment: Shipment | None = None
    serial: int = 0  # of the newest model accepted; the next must be higher

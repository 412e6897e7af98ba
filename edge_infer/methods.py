"""From a model's parts to the code that runs them."""

import importlib
from typing import Protocol, cast

from edge_infer.detector import Detector
from edge_infer.motion import Sensors
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Kind
from roadpulse.model import Model, Part

MODULES = {
    "paper": "edge_infer.paper",
    "events": "edge_infer.events",
    "surfaces": "edge_infer.surfaces",
    "roughness": "edge_infer.roughness",
    "manoeuvres": "edge_infer.manoeuvres",
    "paper_manoeuvres": "edge_infer.manoeuvres.paper",
}
RATE_TOLERANCE = 0.9  # chip clocks run up to 5% slow


class Method(Protocol):
    """What each of those modules offers."""

    def detector(self, part: Part, sensors: Sensors) -> Detector: ...

    def self_test(self, part: Part) -> None:
        """Raises RoadpulseError unless the part gives its stored answers here."""


def method_of(part: Part) -> Method:
    if part.method not in MODULES:
        raise RoadpulseError(f"The model's method {part.method!r} is too new. Update Roadpulse.")
    return cast(Method, importlib.import_module(MODULES[part.method]))


def check_model(model: Model) -> None:
    """Raises RoadpulseError, with the reason, unless this machine can run every part."""
    for part in model.parts:
        try:
            method_of(part).self_test(part)
        except (LookupError, TypeError, ValueError) as error:
            raise RoadpulseError(
                f"The model's {part.kind} part is damaged ({error!r}). Fit again."
            ) from error


def choose_parts(model: Model, sensors: Sensors, has_speed: bool) -> tuple[list[Part], dict[Kind, str]]:
    """For each kind the first part that these sensors can feed, or else the reason to leave it out."""
    chosen: dict[Kind, Part] = {}
    reasons: dict[Kind, str] = {}
    for part in model.parts:
        if "gyro" in part.channels and not sensors.has_gyro:
            reasons[part.kind] = "it needs a gyroscope"
        elif sensors.rate_hz < 2 * part.bandwidth_hz * RATE_TOLERANCE:
            reasons[part.kind] = (
                f"it needs {2 * part.bandwidth_hz:.0f} samples a second, not {sensors.rate_hz:.0f}"
            )
        elif "speed" in part.channels and not has_speed:
            reasons[part.kind] = "it needs a speed or positions"
        else:
            chosen.setdefault(part.kind, part)
    return list(chosen.values()), {kind: reason for kind, reason in reasons.items() if kind not in chosen}

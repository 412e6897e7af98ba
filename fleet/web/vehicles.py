"""Each vehicle's last contact, model and health."""

import time
from typing import Any

from fleet import queries
from fleet.fusion.votes import DAY_S
from fleet.handle import Fleet
from roadpulse.messages import ModelSummary, Status

SILENT_DAYS = 4  # longer than a long weekend


def vehicle_list(fleet: Fleet) -> list[dict[str, Any]]:
    """Those with a problem come first."""
    entries = [_entry(vehicle, time.time()) for vehicle in queries.vehicles(fleet)]
    return sorted(entries, key=lambda entry: (not entry["problems"], entry["name"]))


def _entry(vehicle: queries.Vehicle, now_s: float) -> dict[str, Any]:
    status = vehicle.status or Status()
    silent_s = None if vehicle.last_contact_utc is None else now_s - vehicle.last_contact_utc
    problems = {} if vehicle.revoked else _problems(vehicle, status, silent_s)
    calm = "Revoked" if vehicle.revoked else "Healthy" if vehicle.status else "No health report"
    return {
        "name": vehicle.name,
        "health": next(iter(problems), calm),
        "problems": [line for lines in problems.values() for line in lines],
        "silent_s": silent_s,
        "model": _model(status.model) if status.model else vehicle.model,
        "software": status.software,
        "drives": vehicle.drives,
        "agreement": vehicle.accuracy,
        "scale": vehicle.roughness_scale,
        "unsent": status.unsent_findings,
        "set_aside": vehicle.set_aside,
        "undated": vehicle.undated,
    }


def _problems(vehicle: queries.Vehicle, status: Status, silent_s: float | None) -> dict[str, list[str]]:
    problems = {}
    if vehicle.broken:
        problems["Broken sensor"] = [
            "It disagrees with the other vehicles on the same roads, so its findings are left out. "
            "Check that the sensor is bolted down."
        ]
    if status.faults:
        problems["Fault"] = status.faults
    if status.shipment and status.shipment.state == "refused":
        problems["Model refused"] = [f"It refused its newest model: {status.shipment.reason}"]
    if silent_s is not None and silent_s > SILENT_DAYS * DAY_S:
        problems["Silent"] = [
            "Nothing has been heard for days. If it is in use, check its power and its Wi-Fi."
        ]
    return problems


def _model(model: ModelSummary) -> str:
    starters = [kind for kind, summary in model.kinds.items() if summary.origin == "starter"]
    if not starters:
        return model.id
    return (
        f"{model.id} (starter)"
        if len(starters) == len(model.kinds)
        else f"{model.id} (starter for {', '.join(starters)})"
    )

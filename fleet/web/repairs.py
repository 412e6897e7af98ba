"""The repair list as the page shows it."""

import time
from collections.abc import Callable
from typing import Any

from fleet import queries
from fleet.defects import Defect, precision
from fleet.defects.judging import OPEN_STATES, URGENT_H
from fleet.defects.verdicts import STRUCTURES, standing
from fleet.exports import describe, iso_day
from fleet.handle import Fleet
from roadpulse.maps.colours import colours_of

GROUPS: dict[str, Callable[[Defect], bool]] = {
    "open": lambda defect: defect.state in OPEN_STATES and defect.label not in STRUCTURES,
    "urgent": lambda defect: defect.urgent,
    "structures": lambda defect: defect.state in OPEN_STATES and defect.label in STRUCTURES,
    "closed": lambda defect: defect.state not in OPEN_STATES,
}


def repair_list(
    fleet: Fleet, show: str, search: str, limit: int, chosen: str, at_s: float | None
) -> dict[str, Any]:
    """The first entries in full, and a pin for each. The chosen one stays, even once a verdict closes it."""
    defects, now_s = queries.defects(fleet, at_s), at_s or time.time()
    words = search.replace("_", " ").casefold().split()

    def is_wanted(defect: Defect) -> bool:
        return all(word in f"{defect.street} {defect.label.replace('_', ' ')}".casefold() for word in words)

    found = [defect for defect in filter(GROUPS[show], defects) if not words or is_wanted(defect)]
    ranks = {defect.id: rank for rank, defect in enumerate(found, 1)}
    listed = found[:limit]
    if not 0 < ranks.get(chosen, 0) <= limit:
        listed = [defect for defect in defects if defect.id == chosen] + listed
    ages_h = [describe(defect, now_s)["age_h"] for defect in defects if defect.urgent]
    still_open, checked = list(filter(GROUPS["open"], defects)), precision(defects)
    return {
        "entries": [
            describe(defect, now_s)
            | {"rank": ranks.get(defect.id), "reasons": defect.reasons, "severity": defect.severity}
            for defect in listed
        ],
        "verdicts": _verdicts(fleet, chosen, now_s) if any(each.id == chosen for each in listed) else [],
        "pins": [(d.id, round(d.lat, 6), round(d.lon, 6), d.label, d.urgent) for d in found],
        "colours": colours_of({defect.label for defect in defects}),
        "urgent_h": URGENT_H,
        "precision": {"repaired": checked.repaired, "checked": sum(checked)},
        "totals": {
            "all": len(defects),
            "open": len(still_open),
            "urgent": len(ages_h),
            "overdue": sum(age_h >= URGENT_H for age_h in ages_h),
            "starter": sum(defect.starter for defect in still_open),
        },
    }


def _verdicts(fleet: Fleet, defect_id: str, now_s: float) -> list[dict[str, Any]]:
    given = standing(each for each in queries.verdicts_of(fleet, defect_id) if each.utc <= now_s)
    return [{"state": each.state, "user": each.user, "day": iso_day(each.utc)} for each in given]

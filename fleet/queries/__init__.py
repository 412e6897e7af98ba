"""What the map, the lists and the exports read.

Nothing here shows one vehicle's trip: no place comes with a vehicle's name, roads are dated to the day and
defects to the hour. `at_s` is moved to the end of its day in UTC, and None is now.
"""

from fleet.derive.conditions import Conditions
from fleet.queries.repairs import add_verdict, defects, labels_from_verdicts, verdicts_of
from fleet.queries.roads import Day, conditions, history, network, street_kilometres
from fleet.queries.state import Overview, Vehicle, drives_off_network, overview, set_aside, vehicles

__all__ = [
    "Conditions",
    "Day",
    "Overview",
    "Vehicle",
    "add_verdict",
    "conditions",
    "defects",
    "drives_off_network",
    "history",
    "labels_from_verdicts",
    "network",
    "overview",
    "set_aside",
    "street_kilometres",
    "vehicles",
    "verdicts_of",
]

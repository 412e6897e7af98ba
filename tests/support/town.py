"""A fleet that has surveyed a small town, for the tests of the web map and the exports."""

import time

from msgspec.structs import replace

from fleet.derive.worker import derive_all
from fleet.ingest.files import import_findings, import_network
from fleet.roads import read_network
from tests.support.routes import findings_along, straight_path, write_lines

DAY_S = 86_400
MARKUP = "<img src=x onerror=alert(1)>"
FORMULA = "=HYPERLINK(1)"
STREETS = {"High Street": 0, MARKUP: 100, FORMULA: 200, "Old Lane": 300, "Unseen Road": 400}  # metres north


def day(days_ago):
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() - days_ago * DAY_S))


def survey_town(fleet, folder, with_network=True):
    """Each street is one-way and 495 m long. High Street was smooth, then broke up."""
    if with_network:
        lines = [
            ({"id": f"R{north}", "name": name, "oneway": "yes"}, [(0, north), (495, north)])
            for name, north in STREETS.items()
        ]
        import_network(fleet, read_network(write_lines(folder / "town.geojson", lines)))
    drives = [
        ("High Street", 30 * 24, "smooth", []),
        ("High Street", 5, "damaged_asphalt", [(12, "pothole", 9.0), (40, "speed_bump", 6.0)]),
        (MARKUP, 72, MARKUP, [(25, "pothole", 4.0), (35, MARKUP, 3.0)]),
        (FORMULA, 72, "smooth", [(20, FORMULA, 2.0)]),
        ("Old Lane", 200 * 24, "smooth", []),
    ]
    for number, (street, hours_ago, surface, events) in enumerate(drives):
        path = straight_path([(0, STREETS[street]), (500, STREETS[street])])
        for van in range(3):
            utc = time.time() - hours_ago * 3600 + van
            run = findings_along(
                path, f"van-{van}", f"trip-{number}-{van}", utc, surface, 1.0 + number, events
            )
            import_findings(fleet, [replace(finding, starter=True) for finding in run])
    derive_all(fleet)

"""Findings as a map in one HTML file."""

from collections.abc import Sequence
from datetime import UTC, datetime

from roadpulse.findings import Finding
from roadpulse.labels import DEFAULT_LABELS
from roadpulse.maps.colours import GREY, ROUGHNESS_BANDS, class_of, colours_of
from roadpulse.maps.page import Group, Mark, Overlay, map_page

TITLES = {  # from the bottom of the map to its top
    "pass": "Route",
    "roughness": "Estimated roughness (IRI)",
    "surface": "Surface",
    "manoeuvre": "Manoeuvres",
    "event": "Events",
}
DETAILS = {
    "value": "Estimated IRI {:.1f} m/km",
    "comfort_mps2": "Weighted acceleration {:.2f} m/s²",
    "severity": "Severity {:.1f}",
    "angle_deg": "Angle {:.0f}°",
    "sideways_m": "Sideways {:.1f} m",
    "confidence": "Confidence {:.0%}",
}
LAST_DATE_S = 253_402_300_799
ORDER = [*ROUGHNESS_BANDS, *(label for labels in DEFAULT_LABELS.values() for label in labels)]


def findings_page(title: str, findings: Sequence[Finding]) -> str:
    """It carries the starter's warning, since the file is passed on without what the command said."""
    starters = {finding.kind for finding in findings if finding.starter}
    kinds = " and ".join(f"{kind}s" for kind in ("surface", "event") if kind in starters)
    note = kinds and f"The {kinds} are the starter model's, which knows only simulated roads."
    return map_page(title, _overlays(findings), note)


def _overlays(findings: Sequence[Finding]) -> list[Overlay]:
    colours = colours_of(map(class_of, findings)) | {"driven": GREY}
    groups: dict[str, dict[str, list[Mark]]] = {kind: {} for kind in TITLES}
    for finding in findings:
        groups[finding.kind].setdefault(class_of(finding), []).append(_mark(finding))
    return [
        Overlay(
            title,
            [Group(name, colours[name], groups[kind][name]) for name in sorted(groups[kind], key=_place)],
            shown=kind != "manoeuvre" and not (kind == "roughness" and groups["surface"]),
            rival="road" if kind in ("surface", "roughness") else None,
            backdrop=kind == "pass",
        )
        for kind, title in TITLES.items()
        if groups[kind]
    ]


def _place(name: str) -> tuple[int, str]:
    return ORDER.index(name) if name in ORDER else len(ORDER), name


def _mark(finding: Finding) -> Mark:
    if finding.path is not None:
        points = [(lat, lon) for _, lat, lon in finding.path] if len(finding.path) > 1 else []
    else:
        points = [] if finding.lat is None or finding.lon is None else [(finding.lat, finding.lon)]
    if finding.kind == "pass":
        return Mark(points, [])
    lines = [
        text.format(value) for name, text in DETAILS.items() if (value := getattr(finding, name)) is not None
    ]
    if finding.speed is not None:
        lines.append(f"At {finding.speed * 3.6:.0f} km/h")
    if finding.utc is not None and 0 < finding.utc < LAST_DATE_S:
        lines.append(f"{datetime.fromtimestamp(finding.utc, UTC):%Y-%m-%d %H:%M:%S} UTC")
    return Mark(points, [*lines, f"Vehicle {finding.vehicle}"] if finding.vehicle else lines)

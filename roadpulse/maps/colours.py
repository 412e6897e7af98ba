"""A colour for every label, from palettes made for colour-blind readers (Okabe and Ito; Tol)."""

import zlib
from bisect import bisect_right
from collections.abc import Iterable

from roadpulse.findings import Finding

FINE = "#0072b2"
GREY = "#9aa3ad"
KNOWN = {
    "smooth": FINE,
    "good": FINE,
    "damaged_asphalt": "#e69f00",
    "damaged_concrete": "#cc79a7",
    "cobblestone": "#882255",
    "unpaved": "#5c4a1e",
    "light_damage": "#ddcc77",
    "pothole": "#d55e00",
    "manhole": "#332288",
    "railway_crossing": "#222222",
    "speed_bump": "#009e73",
    "none": GREY,
    "overtake": "#aa4499",
    "lane_change": "#56b4e9",
    "avoidance": "#ee3377",
    "swerve": "#ee3377",
    "turn": "#44aa99",
    "u_turn": "#999933",
}
SPARE = ("#cc3311", "#ee7733", "#117733", "#aa4499", "#33bbee", "#999933", "#661100", "#6699cc", "#444444")

ROUGHNESS_EDGES_M_PER_KM = (2.0, 4.0, 6.0, 10.0)
ROUGHNESS_BANDS = {  # from light to dark, so that the order shows without hue
    "under 2 m/km": "#7fcdee",
    "2 to 4 m/km": "#f0c24b",
    "4 to 6 m/km": "#e07b28",
    "6 to 10 m/km": "#b02a4c",
    "over 10 m/km": "#3b0f4f",
}


def colour_of(label: str) -> str:
    """The same on every page. Left and right share one."""
    known = KNOWN.get(label.removesuffix("_left").removesuffix("_right")) or ROUGHNESS_BANDS.get(label)
    return known or SPARE[zlib.crc32(label.encode()) % len(SPARE)]


def colours_of(labels: Iterable[str]) -> dict[str, str]:
    """As `colour_of`, but labels of the user's own get different colours while the palette lasts."""
    colours: dict[str, str] = {}
    for label in sorted(set(labels)):
        colour = colour_of(label)
        if colour in SPARE and label not in KNOWN and colour in colours.values():
            colour = next((spare for spare in SPARE if spare not in colours.values()), colour)
        colours[label] = colour
    return colours


def class_of(finding: Finding) -> str:
    """What it is drawn as."""
    if finding.value is None:
        return finding.label or "driven"
    return list(ROUGHNESS_BANDS)[bisect_right(ROUGHNESS_EDGES_M_PER_KM, finding.value)]

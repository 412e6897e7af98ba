"""A surveyed profile as a file."""

import re
from pathlib import Path

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.tables import Table, read_numbers
from trainer.roughness.golden_car import IRI_RANGE, RUN_IN_M, iri_m_per_km

LONGEST_STEP_M = 0.61  # the coarsest that the IRI's definition allows
HEADINGS = {
    **dict.fromkeys(("station", "chainage", "dist", "x", "distance m"), "distance"),
    **dict.fromkeys(("elevation", "elev", "z", "height m", "elevation m"), "height"),
    **dict.fromkeys(("height mm", "elevation mm"), "height"),
}
UNITS_M = {"km": 1e3, "cm": 1e-2, "mm": 1e-3, "ft": 0.3048, "feet": 0.3048, "in": 0.0254, "inches": 0.0254}


def profile_sections(path: Path, section_m: float) -> tuple[Floats, Floats, Floats]:
    """The start, the end and the IRI of each whole section. The table has `distance` and `height`."""
    table = read_numbers(path, ["distance", "height"], HEADINGS)
    along_m, height_m = _metres(table, "distance"), _metres(table, "height")
    steps_m = np.diff(along_m)
    if len(bad := np.flatnonzero((steps_m <= 0) | (steps_m > LONGEST_STEP_M))):
        raise table.error(
            bad[0] + 1, f"the distance must rise by at most {LONGEST_STEP_M} m a line. Give metres"
        )
    if steps_m.sum() < max(section_m, RUN_IN_M):
        raise RoadpulseError(
            f"{path}: the profile is shorter than one section. Lower --section, or give more."
        )
    even_m = np.linspace(along_m[0], along_m[-1], round(steps_m.sum() / np.median(steps_m)) + 1)
    starts_m = section_m * np.arange((steps_m.sum() + 1e-6) // section_m)
    iri = iri_m_per_km(
        np.interp(even_m, along_m, height_m), even_m[1] - even_m[0], starts_m, starts_m + section_m
    )
    if np.median(iri) > IRI_RANGE[1]:
        raise RoadpulseError(
            f"{path}: no road has an IRI of {np.median(iri):.0f}. "
            "Give the height in metres, or head it as in height (mm)."
        )
    return along_m[0] + starts_m, along_m[0] + starts_m + section_m, iri


def _metres(table: Table, name: str) -> Floats:
    """Unless the heading ends in another unit."""
    last_word = "".join(re.findall("[a-z]+", table.headings[name].lower())[-1:])
    return table.numbers(name) * UNITS_M.get(last_word, 1.0)

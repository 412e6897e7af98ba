"""A surveyed profile as a file."""

from pathlib import Path

import numpy as np

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.tables import read_table
from trainer.roughness.golden_car import RUN_IN_M, iri_m_per_km

LONGEST_STEP_M = 0.61  # the coarsest that the IRI's definition allows
STEEPEST = 1.0


def profile_sections(path: Path, section_m: float) -> tuple[Floats, Floats, Floats]:
    """The start, the end and the IRI of each whole section. The table has `distance` and `height`."""
    table = read_table(path, required=["distance", "height"])
    along_m, height_m = table.numbers("distance"), table.numbers("height")
    steps_m = np.diff(along_m)
    if len(bad := np.flatnonzero((steps_m <= 0) | (steps_m > LONGEST_STEP_M))):
        raise table.error(
            bad[0] + 1, f"the distance must rise by at most {LONGEST_STEP_M} m a line. Give metres"
        )
    if steps_m.sum() < max(section_m, RUN_IN_M):
        raise RoadpulseError(
            f"{path}: the profile is shorter than one section. Lower --section, or give more."
        )
    if np.percentile(np.abs(np.diff(height_m)) / steps_m, 90) > STEEPEST:
        raise RoadpulseError(f"{path}: no road is so steep. Give the height in metres.")
    even_m = np.linspace(along_m[0], along_m[-1], round(steps_m.sum() / np.median(steps_m)) + 1)
    starts_m = section_m * np.arange((steps_m.sum() + 1e-6) // section_m)
    iri = iri_m_per_km(
        np.interp(even_m, along_m, height_m), even_m[1] - even_m[0], starts_m, starts_m + section_m
    )
    return along_m[0] + starts_m, along_m[0] + starts_m + section_m, iri

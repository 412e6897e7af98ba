"""Scales one car's estimated IRI to sections whose true IRI is known."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from roadpulse.arrays import Floats
from roadpulse.errors import RoadpulseError
from roadpulse.findings import Finding
from roadpulse.geo import distance_m
from roadpulse.model import Model
from roadpulse.tables import read_table
from trainer.classify import Runs
from trainer.drives import Drive
from trainer.roughness.golden_car import IRI_RANGE

ENDS = ("start_lat", "start_lon", "end_lat", "end_lon")
NEAR_M = 25.0
LONGEST_DETOUR = 2.0  # of the road between a section's ends, over the straight line
LEAST_COVERED = 0.7
HEADINGS = {"iri m/km": "iri"} | {
    heading: f"{end}_{axis}"
    for end, other in (("start", "from"), ("end", "to"))
    for axis, words in (("lat", ("lat", "latitude")), ("lon", ("lon", "lng", "long", "longitude")))
    for word in words
    for heading in (f"{end} {word}", f"{word} {end}", f"{other} {word}")
}


class Calibrated(NamedTuple):
    model: Model
    gain: float  # over the given model's
    true: Floats
    estimated: Floats  # after scaling; NaN for a section that was not driven
    failures: list[str]  # drives that could not be read


def read_sections(path: Path) -> tuple[Floats, Floats]:
    """The ENDS of each, and its IRI."""
    table = read_table(path, [*ENDS, "iri"], aliases=HEADINGS)
    if not len(table):
        raise RoadpulseError(f"{path}: it lists no section. Add a line for each.")
    ends, true = np.column_stack([table.numbers(name) for name in ENDS]), table.numbers("iri")
    if len(bad := np.flatnonzero((true < IRI_RANGE[0]) | (true > IRI_RANGE[1]))):
        raise table.error(bad[0], f"an IRI of {true[bad[0]]:g} is not in m/km. Divide inches a mile by 63.36")
    if len(bad := np.flatnonzero((np.abs(ends) > (90, 180, 90, 180)).any(axis=1))):
        raise table.error(bad[0], "these are not degrees of latitude and longitude. Convert them to WGS 84")
    return ends, true


def calibrate(model: Model, drives: Sequence[Drive], reference: Path) -> Calibrated:
    """Only passes from a section's start to its end count."""
    ends, true = read_sections(reference)
    only_roughness = Model([part for part in model.parts if part.kind == "roughness"])
    passes: list[list[float]] = [[] for _ in ends]
    runs = Runs(drives, only_roughness)
    for _, findings in groupby(runs, lambda finding: finding.drive):
        for section, estimate in _passes(list(findings), ends):
            passes[section].append(estimate)
    estimated = np.array([np.mean(values) if values else np.nan for values in passes])
    if np.isnan(estimated).all():
        raise RoadpulseError(
            f"{reference}: no drive covers a section from its start to its end at a steady 15 km/h or more. "
            "Check the coordinates and the direction."
        )
    gain = float(true[~np.isnan(estimated)].sum() / np.nansum(estimated))
    parts = [
        msgspec.structs.replace(part, origin="user", settings={"gain": part.settings["gain"] * gain})
        if part.kind == "roughness"
        else part
        for part in model.parts
    ]
    made = model.made | {"roughness_reference": reference.name}
    return Calibrated(Model(parts, made), gain, true, gain * estimated, runs.failures)


def _passes(findings: Sequence[Finding], sections: Floats) -> Iterator[tuple[int, float]]:
    """For each pass over a section, the section's row and the mean estimate."""
    points = [point for one in findings if one.kind == "pass" for point in one.path or ()]
    segments = [(one.start, one.end, one.value) for one in findings if one.value is not None]
    if not points or not segments:
        return
    time_s, lat, lon = np.array(points).T
    starts_s, ends_s, values = np.array(segments).T
    along_m = np.append(0, np.cumsum(distance_m(lat[:-1], lon[:-1], lat[1:], lon[1:])))
    edges_m = np.interp([starts_s, ends_s], time_s, along_m)
    for number, section in enumerate(sections):
        entries, exits = (_visits(distance_m(lat, lon, *end)) for end in section.reshape(2, 2))
        for first in entries:
            last = next((row for row in exits if row > first), None)
            if last and along_m[last] - along_m[first] <= LONGEST_DETOUR * distance_m(*section):
                from_m, to_m = np.clip(edges_m, along_m[first], along_m[last])
                if (to_m - from_m).sum() > LEAST_COVERED * (along_m[last] - along_m[first]):
                    yield number, float(np.average(values, weights=to_m - from_m))


def _visits(away_m: Floats) -> list[int]:
    """The nearest row of each approach."""
    edges = np.flatnonzero(np.diff(away_m < NEAR_M, prepend=False, append=False)).reshape(-1, 2)
    return [int(first + away_m[first:last].argmin()) for first, last in edges]

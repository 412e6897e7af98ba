"""Roughness and mounting.

IRI estimates: the starter, on simulated roads and named cars that it was not fitted on, for each 100 m.
"Calibrated" scales each car by one gain, taken from a separate 2 km at 50 km/h.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import r2_score

from benchmarks.harness import Figure, data_folder
from edge_infer import Model, Pipeline, starter_model
from edge_infer.mounting import angle_deg
from simulator.drive import simulate
from simulator.starter.roughness import true_iri
from trainer.classify import Run
from trainer.drives import Drive, open_drives
from trainer.roughness.golden_car import iri_m_per_km

CARS = ("hatchback", "saloon", "van")
SPEEDS_KMH = (30, 50, 70, 100)
PUBLISHED_IRI = (3.2985, 2.4421, 3.5551, 4.0855, 2.7079)
AUTHORS_MOUNTING = {"forward": (-0.989, -0.093, 0.118), "up": (0.118, 0.011, 0.993)}


def roughness_only() -> Model:
    return Model([part for part in starter_model().parts if part.kind == "roughness"])


def true_and_estimated(seed: int, car: str, speed_kmh: float, km: float, rate_hz: float) -> np.ndarray:
    drive = simulate(
        seed, 60 * km / speed_kmh, vehicle=car, scene="roughness", speed_kmh=speed_kmh, rate_hz=rate_hz
    )
    pipeline = Pipeline(roughness_only(), calibration=drive.calibration)
    found = [one for one in pipeline.feed(drive.samples) + pipeline.finish() if one.kind == "roughness"]
    start_s, end_s, values = np.array([(one.start, one.end, one.value) for one in found]).T
    return np.array([true_iri(drive, start_s, end_s), values])


def measure(folder: Path) -> Iterator[Figure]:
    for rate_hz, target in ((238, "0.9"), (10, "")):
        seeds, plain, calibrated = iter(range(2000, 2100)), [], []
        for car in CARS:
            pairs = np.hstack([true_and_estimated(next(seeds), car, kmh, 5, rate_hz) for kmh in SPEEDS_KMH])
            true, estimated = true_and_estimated(next(seeds), car, 50, 2, rate_hz).sum(axis=1)
            plain.append(pairs)
            calibrated.append(pairs * [[1], [true / estimated]])
        for name, cars in (("uncalibrated", plain), ("calibrated", calibrated)):
            what = f"Estimated IRI, R², simulated, 3 cars, 30 to 100 km/h, {rate_hz} Hz, {name}"
            yield Figure(what, f"{r2_score(*np.hstack(cars)):.2f}", target)

    along_m, height_m = np.loadtxt(data_folder() / "iri" / "profile.txt").T
    starts_m = 100.0 * np.arange(len(PUBLISHED_IRI))
    ours = iri_m_per_km(height_m, along_m[1] - along_m[0], starts_m, starts_m + 100)
    yield Figure(
        "Golden-car IRI against `iri`, worst section", f"{np.abs(ours / PUBLISHED_IRI - 1).max():.3%}", "0.5%"
    )

    drives = open_drives([data_folder() / "quality"])
    for grade in ("good", "fair", "bad"):
        graded = [drive for drive in drives if drive.labels()[0].label == grade]
        values = [
            one.value for drive in graded for one in Run(drive, roughness_only()) if one.value is not None
        ]
        quartiles = " / ".join(f"{value:.1f}" for value in np.percentile(values, (25, 50, 75)))
        yield Figure(f"`quality`, {grade} roads: quartiles of estimated IRI, m/km", quartiles, "no overlap")

    found = Drive(data_folder() / "mounting" / "drive-1.csv.gz").calibration
    for axis, truth in AUTHORS_MOUNTING.items():
        error_deg = angle_deg(np.array(getattr(found, axis)), np.array(truth))
        yield Figure(f"`mounting`: error of {axis}", f"{error_deg:.1f}°", "2°")

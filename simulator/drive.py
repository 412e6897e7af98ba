"""A labelled drive from physics, with the truth behind it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import numpy as np
from scipy.spatial.transform import Rotation

from roadpulse.arrays import Floats
from roadpulse.calibration import Calibration
from roadpulse.errors import RoadpulseError
from roadpulse.label_files import labels_path, write_labels
from roadpulse.labels import NOTHING, Span
from roadpulse.samples import Samples
from simulator.physics import sensors
from simulator.physics.cabin import Cabin
from simulator.physics.car import RATE_HZ
from simulator.physics.chance import stream
from simulator.physics.road import Road
from simulator.physics.scenes import SCENES, Scene
from simulator.physics.trajectory import Trajectory, route
from simulator.physics.vehicles import VEHICLES, Vehicle, random_vehicle

__all__ = ["SCENES", "VEHICLES", "Road", "Scene", "SimulatedDrive", "Vehicle", "simulate"]

FIRST_START_S = 1_735_689_600.0  # 2025-01-01
LONGEST_MINUTES = 360  # also the time from one seed's start to the next one's
STARTS = 100_000
TYRE_MARGIN_M = 0.2
LOOSE = 8.0
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class SimulatedDrive:
    seed: int
    samples: Samples
    labels: list[Span]
    road: Road  # as far as it was driven: `tracks_m`, `sections`, `defects`, `centreline()`
    path: Trajectory
    vehicle: Vehicle
    mounting: Floats  # rows: forward, left and up, in the sensor's axes
    gps_lag_s: float

    @property
    def calibration(self) -> Calibration:
        """The true mounting, as a car would remember it. The gyroscope's bias is left to be learnt."""
        forward, _, up = (tuple(row) for row in self.mounting.tolist())
        lag_s = round(4 * self.gps_lag_s) / 4
        return Calibration("calibrated", up, forward, (0.0, 0.0, 0.0), lag_s, 600.0, 300.0)

    def save(self, folder: Path) -> Path:
        """Writes `drive-SEED.csv.gz` and its labels."""
        from trainer.drives import write_drive_file  # polars is slow to load

        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"drive-{self.seed}.csv.gz"
        write_drive_file(path, self.samples)
        write_labels(labels_path(path), self.labels)
        return path


def simulate(
    seed: int,
    minutes: float,
    *,
    vehicle: str | Vehicle = "saloon",
    road_seed: int | None = None,
    rate_hz: float = 238,
    scene: str | Scene = "mixed",
    speed_kmh: float | None = None,
    gyro: bool = True,
    gps: str | None = "logger",
    mounting: str | tuple[float, float, float] = "random",
    fault: str | None = None,
    filtered_yaw: bool = False,
    obstacle: bool = False,
    start_s: float | None = None,
    origin: tuple[float, float] | None = None,
) -> SimulatedDrive:
    """`road_seed` (by default `seed`) and `scene` fix the road; `seed` fixes the driver and the sensors.

    vehicle       a name in VEHICLES, "random", or a Vehicle
    speed_kmh     held from first to last, whatever comes
    gps           "logger" (10 Hz), "phone" (1 Hz, lagging) or None
    mounting      "random", "level", or the sensor's yaw, pitch and roll in degrees
    fault         "loose", "noisy" or "stuck"
    filtered_yaw  as from a phone that takes half of a slow curve for drift
    obstacle      the car swerves to the left at `road.obstacle_m`
    start_s       Unix time; by default each seed has six hours of its own
    origin        the road's first latitude and longitude; by default each road has its own
    """
    road_seed = seed if road_seed is None else road_seed
    _check(min(seed, road_seed), minutes, rate_hz, speed_kmh)
    scene = scene if isinstance(scene, Scene) else _choose("scene", scene, SCENES)
    if isinstance(vehicle, str):
        vehicle = _choose("vehicle", vehicle, VEHICLES | {"random": random_vehicle(stream(seed, "vehicle"))})
    receiver = _choose("GPS", gps, sensors.RECEIVERS) if gps else None
    looseness = (
        _choose("fault", fault, dict.fromkeys(sensors.FAULTS, 1.0) | {"loose": LOOSE}) if fault else 1.0
    )
    rotation = _rotation(mounting, seed)
    start_s = FIRST_START_S + seed % STARTS * LONGEST_MINUTES * 60 if start_s is None else start_s

    road, path, manoeuvres = route(
        Road(road_seed, 0, scene, origin), seed, minutes, start_s, speed_kmh, obstacle
    )

    since_s = np.arange(round(minutes * 60 * rate_hz)) / rate_hz
    cabin = Cabin(road, path, vehicle, seed, looseness)
    readings = sensors.inertial(cabin, since_s, rate_hz, rotation, seed, filtered_yaw)
    sensors.spoil(readings, fault, seed)
    time_s = np.round(start_s + since_s, 5)
    cells, lag_s = (
        sensors.fixes(path, time_s, receiver, seed) if receiver else (np.full((4, len(time_s)), np.nan), 0.0)
    )
    gps_time_s, lat, lon, speed_mps = cells
    samples = Samples(
        *(time_s, readings[:, :3].round(4), readings[:, 3:].round(5) if gyro else None),
        *(gps_time_s, lat, lon, speed_mps, np.zeros((len(time_s), 2))),
    )
    labels = _within([*_road_labels(road, path, vehicle), *manoeuvres], start_s, float(time_s[-1]))
    return SimulatedDrive(seed, samples, labels, road, path, vehicle, rotation, lag_s)


def _check(seed: int, minutes: float, rate_hz: float, speed_kmh: float | None) -> None:
    if seed < 0:
        raise RoadpulseError(f"A seed of {seed} is negative. Give 0 or more.")
    for what, value, low, high in (
        ("minutes", minutes, 0.05, LONGEST_MINUTES),
        ("samples a second", rate_hz, 5, RATE_HZ),
        ("km/h", 50 if speed_kmh is None else speed_kmh, 3, 200),
    ):
        if not low <= value <= high:
            raise RoadpulseError(f"Cannot simulate {value:g} {what}. Give {low:g} to {high:g}.")


def _choose(what: str, name: str, choices: Mapping[str, T]) -> T:
    if name not in choices:
        raise RoadpulseError(f"There is no {what} {name!r}. Choose from {', '.join(choices)}.")
    return choices[name]


def _rotation(mounting: str | tuple[float, float, float], seed: int) -> Floats:
    if not isinstance(mounting, str):
        return np.asarray(Rotation.from_euler("ZYX", mounting, degrees=True).as_matrix())
    anyhow = Rotation.from_quat(stream(seed, "mounting").standard_normal(4)).as_matrix()
    return _choose("mounting", mounting, {"random": anyhow, "level": np.eye(3)})


def _road_labels(road: Road, path: Trajectory, vehicle: Vehicle) -> Iterator[Span]:
    """A defect lasts from the front tyres' touching it until the rear ones leave it."""
    for kind, label in NOTHING.items():
        yield Span(-np.inf, np.inf, kind, label)
    for label, group in groupby(road.sections, lambda section: section.label):
        sections = list(group)
        yield Span(path.time_at(sections[0].start_m), path.time_at(sections[-1].end_m), "surface", label)
    for defect in road.defects:
        start_m, end_m = defect.start_m - TYRE_MARGIN_M, defect.end_m + vehicle.wheelbase_m + TYRE_MARGIN_M
        yield Span(path.time_at(start_m), path.time_at(end_m), "event", defect.label)


def _within(spans: list[Span], start_s: float, end_s: float) -> list[Span]:
    """An event or manoeuvre that the drive's end cuts short is neither there nor absent."""
    kept = []
    for start, end, kind, label in spans:
        cut = end > end_s and kind in NOTHING and label != NOTHING[kind]
        span = Span(
            round(max(start, start_s), 3), round(min(end, end_s), 3), kind, "ignore" if cut else label
        )
        if span.start < span.end:
            kept.append(span)
    return sorted(kept)

"""A road, by distance along it. A longer road from the same seed and scene begins with the shorter one."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from roadpulse.arrays import Floats
from roadpulse.geo import METRES_PER_DEGREE
from simulator.physics.chance import deal, either_side, log_uniform, stream, undulation
from simulator.physics.defects import SHAPES, Shape
from simulator.physics.scenes import Scene
from simulator.physics.surfaces import STEP_M, SURFACES, pave

GRID_M = 0.5
LEAD_IN_M = 60.0
JUNCTION_CLEARANCE_M = 15.0
OBSTACLE_AFTER_M = 400.0
OBSTACLE_CLEARANCE_M = 80.0


class Section(NamedTuple):
    start_m: float
    end_m: float
    label: str
    limit_kmh: float
    wear: float


class Defect(NamedTuple):
    start_m: float
    end_m: float
    label: str
    lat: float
    lon: float
    shape: Shape


class Curve(NamedTuple):
    """A `bend`, `turn`, `u_turn` or third of a `roundabout`: an arc between clothoids.

    A `stop` has no length.
    """

    start_m: float
    end_m: float
    label: str
    angle_rad: float = 0.0  # to the left
    transition_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Road:
    """Everything is worked out when first asked for. `origin` is the latitude and longitude of its start."""

    seed: int
    length_m: float
    scene: Scene
    origin: tuple[float, float] | None = None

    @cached_property
    def along_m(self) -> Floats:
        """The grid of `curvature_per_m` and `heading_rad`."""
        return np.arange(int(self.length_m / GRID_M) + 2, dtype=np.float64) * GRID_M

    @cached_property
    def sections(self) -> list[Section]:
        rng, sections, start_m = stream(self.seed, "sections"), [], 0.0
        names = deal(rng, self.scene.surfaces)
        while start_m <= self.length_m:
            name, end_m = next(names), start_m + round(rng.uniform(*self.scene.section_m))
            limit_kmh = min(rng.uniform(*self.scene.limit_kmh), SURFACES[name].top_kmh * rng.uniform(0.7, 1))
            sections.append(Section(start_m, end_m, name, limit_kmh, log_uniform(rng, *self.scene.wear)))
            start_m = end_m
        return sections

    @cached_property
    def curves(self) -> list[Curve]:
        rng, curves, at_m, heading_rad = stream(self.seed, "layout"), [], LEAD_IN_M, 0.0
        for name in deal(rng, self.scene.layout):
            at_m += rng.uniform(*self.scene.straight_m)
            if at_m > self.length_m + 2 * OBSTACLE_CLEARANCE_M:
                break
            # Turning back towards the first heading keeps the road from crossing itself.
            side = either_side(rng) if abs(heading_rad) < 0.4 else -int(np.sign(heading_rad))
            for curve in _curves(rng, self.scene, name, at_m, side):
                curves.append(curve)
                at_m, heading_rad = curve.end_m, heading_rad + curve.angle_rad
        return curves

    @cached_property
    def junctions(self) -> list[Curve]:
        """All but the bends."""
        return [curve for curve in self.curves if curve.label != "bend"]

    def is_clear(self, start_m: float, end_m: float) -> bool:
        """Of junctions."""
        starts_m, ends_m = self._junction_edges_m
        return bool(starts_m.searchsorted(end_m) == ends_m.searchsorted(start_m))

    @cached_property
    def _junction_edges_m(self) -> Floats:
        return np.array([[c.start_m for c in self.junctions], [c.end_m for c in self.junctions]])

    @cached_property
    def obstacle_m(self) -> float:
        """Where an obstacle lies, for drives that have one."""
        at_m = OBSTACLE_AFTER_M
        while not self.is_clear(at_m - OBSTACLE_CLEARANCE_M, at_m + OBSTACLE_CLEARANCE_M):
            at_m += 10
        return at_m

    @cached_property
    def defects(self) -> list[Defect]:
        rng, defects, at_m = stream(self.seed, "defects"), [], LEAD_IN_M / 2
        counts = Counter[tuple[str, str]]()
        ends_m = np.array([section.end_m for section in self.sections])
        while (at_m := at_m + rng.uniform(*self.scene.event_gap_m)) < self.length_m:
            surface = self.sections[ends_m.searchsorted(at_m)].label
            sizes = SURFACES[surface].events
            names = [name for name in self.scene.events if name in sizes]
            clear = self.is_clear(at_m - JUNCTION_CLEARANCE_M, at_m + JUNCTION_CLEARANCE_M)
            # A surface that takes few classes gets few defects, or those classes would swamp the rest.
            if names and clear and rng.random() < len(sizes) / 3:
                name = min(names, key=lambda n: counts[surface, n] / names.count(n) + 1.5 * rng.random())
                counts[surface, name] += 1
                shape = (SHAPES | dict(self.scene.own_shapes))[name](rng)
                shape = shape._replace(heights_m=sizes[name] * shape.heights_m)
                end_m = at_m + shape.heights_m.shape[1] * STEP_M
                lat, lon = self.position(min((at_m + end_m) / 2, self.length_m))
                defects.append(Defect(at_m, end_m, name, float(lat), float(lon), shape))
        return defects

    @cached_property
    def tracks_m(self) -> Floats:
        """Heights (2, n) of the left and right wheel tracks, every STEP_M from the start, without hills."""
        tracks_m = np.zeros((2, round((self.sections[-1].end_m + LEAD_IN_M) / STEP_M)))
        for number, section in enumerate(self.sections):
            first, last = round(section.start_m / STEP_M), round(section.end_m / STEP_M)
            rng = stream(self.seed, "paving", number)
            tracks_m[:, first:last] = pave(rng, section.label, last - first, section.wear)
        for defect in self.defects:
            first = round(defect.start_m / STEP_M)
            tracks_m[:, first : first + defect.shape.heights_m.shape[1]] += defect.shape.heights_m
        return tracks_m[:, : int(self.length_m / STEP_M) + 1]

    @cached_property
    def curvature_per_m(self) -> Floats:
        curvature_per_m = np.zeros(len(self.along_m))
        for start_m, end_m, _, angle_rad, transition_m in self.curves:
            if angle_rad:
                rows = slice(*self.along_m.searchsorted((start_m, end_m)))
                inside_m = np.minimum(self.along_m[rows] - start_m, end_m - self.along_m[rows])
                peak_per_m = angle_rad / (end_m - start_m - transition_m)
                curvature_per_m[rows] = peak_per_m * np.minimum(inside_m / transition_m, 1)
        return curvature_per_m

    @cached_property
    def heading_rad(self) -> Floats:
        """Anticlockwise from east."""
        return stream(self.seed, "heading").uniform(0, 2 * np.pi) + np.cumsum(self.curvature_per_m) * GRID_M

    def grade(self, along_m: Floats) -> Floats:
        """Rise over run."""
        return self.scene.grade * undulation(stream(self.seed, "hills"), along_m, (250, 2500), 0.3)

    def bank_rad(self, along_m: Floats) -> Floats:
        """Positive where the left side is higher: a crossfall that varies, and banking in wide bends."""
        curvature_per_m = np.interp(along_m, self.along_m, self.curvature_per_m)
        banking_rad = -0.04 * np.tanh(600 * curvature_per_m) / (1 + (curvature_per_m * 60) ** 2)
        crossfall_rad = 0.006 * undulation(stream(self.seed, "crossfall"), along_m, (60, 900), 0.5)
        return 0.01 + crossfall_rad + banking_rad

    @cached_property
    def _east_north_m(self) -> Floats:
        steps: Floats = np.array([np.cos(self.heading_rad), np.sin(self.heading_rad)])
        return np.cumsum(steps, axis=1) * GRID_M

    def position(self, along_m: ArrayLike, left_m: ArrayLike = 0.0) -> tuple[Floats, Floats]:
        """Latitude and longitude."""
        east_m, north_m, heading_rad = (
            np.interp(np.asarray(along_m, float), self.along_m, values)
            for values in (*self._east_north_m, self.heading_rad)
        )
        origin = self.origin or stream(self.seed, "place").uniform((45, 5), (52, 25))
        lat = origin[0] + (north_m + np.cos(heading_rad) * left_m) / METRES_PER_DEGREE
        east_deg = (east_m - np.sin(heading_rad) * left_m) / METRES_PER_DEGREE / np.cos(np.radians(lat))
        return lat, (origin[1] + east_deg + 180) % 360 - 180

    def centreline(self, every_m: float = 5.0) -> Floats:
        """Rows of latitude and longitude."""
        return np.column_stack(self.position(np.append(np.arange(0, self.length_m, every_m), self.length_m)))


def _curves(rng: Generator, scene: Scene, name: str, at_m: float, side: int) -> Iterator[Curve]:
    if name == "stop":
        yield Curve(at_m, at_m, name)
    elif name == "roundabout":  # straight over
        entry_rad, radius_m = math.radians(rng.uniform(20, 45)), rng.uniform(12, 22)
        for angle_rad in (-entry_rad, 2 * entry_rad, -entry_rad):
            end_m = at_m + abs(angle_rad) * radius_m + 4
            yield Curve(at_m, end_m, name, angle_rad, 4)
            at_m = end_m
    elif name in ("turn", "u_turn"):
        angle_deg = rng.triangular(62, 90, 122) if name == "turn" else rng.uniform(165, 192)
        radius_m = log_uniform(rng, 6, 18) if name == "turn" else rng.uniform(4.5, 8)
        arc_m = radius_m * math.radians(angle_deg)
        transition_m = min(arc_m, rng.uniform(5, 12))
        yield Curve(at_m, at_m + arc_m + transition_m, name, side * math.radians(angle_deg), transition_m)
    else:
        for sign in (side, -side)[: 1 + (name == "s_bend")]:
            arc_m, radius_m = rng.uniform(*scene.bend_m), log_uniform(rng, *scene.bend_radius_m)
            arc_m = min(arc_m, 1.6 * radius_m)
            transition_m = min(arc_m, rng.uniform(*scene.transition_m))
            yield Curve(at_m, at_m + arc_m + transition_m, "bend", sign * arc_m / radius_m, transition_m)
            at_m += arc_m + transition_m

"""Potholes and humps as people name them, which vary more than the simulator's own."""

import numpy as np
from numpy.random import Generator

from simulator.physics.chance import log_uniform
from simulator.physics.defects import SHAPES, Shape
from simulator.physics.surfaces import STEP_M

_pothole, _speed_bump = SHAPES["pothole"], SHAPES["speed_bump"]


def any_pothole(rng: Generator) -> Shape:
    """From 2 cm deep."""
    shape, sort = _pothole(rng), rng.random()
    heights_m = shape.heights_m * log_uniform(rng, 0.5, 1.1)
    if sort < 0.25:  # broken road: more holes follow within a car's length
        for _ in range(rng.integers(1, 4)):
            gap_m = np.zeros((2, round(rng.uniform(0.1, 1.2) / STEP_M)))
            heights_m = np.hstack([heights_m, gap_m, _pothole(rng).heights_m * log_uniform(rng, 0.3, 0.7)])
    elif sort < 0.5:  # a trench or a sunken patch, under both wheels
        hole_m = heights_m.min(axis=0)
        places = np.linspace(0, len(hole_m) - 1, round(len(hole_m) * log_uniform(rng, 0.8, 4.0)))
        depths = rng.permutation([1, rng.uniform(0.4, 1)]) * rng.uniform(0.6, 1)
        heights_m = np.outer(depths, np.interp(places, np.arange(len(hole_m)), hole_m))
    return shape._replace(heights_m=heights_m)


def any_speed_bump(rng: Generator) -> Shape:
    """Many are worn or built low, and those are taken faster."""
    shape, height = _speed_bump(rng), log_uniform(rng, 0.5, 1.1)
    return shape._replace(
        heights_m=shape.heights_m * height, comfortable_kmh=shape.comfortable_kmh / height**0.5
    )

"""Vehicles. The figures are typical of each kind, not those of any make."""

from dataclasses import dataclass, replace

from numpy.random import Generator

from simulator.physics.chance import log_uniform


@dataclass(frozen=True)
class Vehicle:
    body_kg: float
    wheel_kg: float  # unsprung, at each corner
    wheelbase_m: float
    track_m: float
    front_share: float  # of the body's weight
    front_hz: float  # ride frequencies, on the springs alone
    rear_hz: float
    damping: float  # ratio
    tyre_n_per_m: float
    tyre_radius_m: float
    patch_m: float  # the length of the tyre's contact
    height_m: float  # of the centre of mass, over the roll and pitch axes
    engine_mps2: float  # the firing's shake at idle


VEHICLES = {
    "saloon": Vehicle(1350, 42, 2.80, 1.56, 0.55, 1.20, 1.35, 0.30, 230e3, 0.32, 0.16, 0.45, 0.05),
    "hatchback": Vehicle(980, 32, 2.48, 1.46, 0.61, 1.35, 1.60, 0.31, 195e3, 0.29, 0.15, 0.44, 0.08),
    "suv": Vehicle(1850, 55, 2.86, 1.64, 0.53, 1.22, 1.38, 0.28, 270e3, 0.37, 0.19, 0.56, 0.05),
    "van": Vehicle(2150, 62, 3.45, 1.72, 0.56, 1.45, 1.85, 0.26, 370e3, 0.35, 0.17, 0.68, 0.13),
    "pickup": Vehicle(1800, 70, 3.15, 1.58, 0.58, 1.50, 2.10, 0.22, 310e3, 0.39, 0.20, 0.58, 0.11),
    "sports": Vehicle(1250, 40, 2.50, 1.58, 0.49, 1.70, 1.85, 0.37, 290e3, 0.32, 0.14, 0.35, 0.08),
}


def random_vehicle(rng: Generator) -> Vehicle:
    """One of the kinds, with its own load, springs, dampers and tyre pressure."""
    kind = list(VEHICLES.values())[rng.integers(len(VEHICLES))]
    spreads = {"body_kg": 1.12, "wheelbase_m": 1.06, "front_hz": 1.12, "rear_hz": 1.12, "damping": 1.25}
    spreads |= {"tyre_n_per_m": 1.18, "patch_m": 1.15, "engine_mps2": 1.6}
    return replace(
        kind, **{name: getattr(kind, name) * log_uniform(rng, 1 / by, by) for name, by in spreads.items()}
    )

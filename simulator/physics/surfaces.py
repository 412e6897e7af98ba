"""The five surfaces: an ISO 8608 profile for each wheel track, and each surface's own texture on top."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import fft

from roadpulse.arrays import Floats
from simulator.physics.chance import Range, log_uniform

STEP_M = 0.02
REFERENCE_PER_M = 0.1  # ISO 8608's n0
LONGEST_WAVE_M = 60.0


def iso_8608(rng: Generator, count: int, level_m3: float, waviness: float, coherent_per_m: float) -> Floats:
    """Heights (2, count) with the one-sided spectrum level · (n / n0)^-waviness.

    The two tracks share the waves that are longer than 1 / `coherent_per_m`.
    """
    size = fft.next_fast_len(count, real=True)
    per_m = fft.rfftfreq(size, STEP_M)
    density_m3 = level_m3 * (np.maximum(per_m, 1e-9) / REFERENCE_PER_M) ** -waviness
    density_m3[per_m < 1 / LONGEST_WAVE_M] = 0
    shared = 1 / (1 + (per_m / coherent_per_m) ** 2)
    noise = rng.standard_normal((3, 2 * len(per_m))).view(complex)
    spectrum = (np.sqrt(shared) * noise[0] + np.sqrt(1 - shared) * noise[1:]) * np.sqrt(density_m3)
    return np.asarray(fft.irfft(spectrum, size)[:, :count] * np.sqrt(size / STEP_M / 4))


def _patchiness(rng: Generator, along_m: Floats, every_m: float, spread: float) -> Floats:
    knots_m = np.arange(0, along_m[-1] + every_m, every_m)
    return np.interp(along_m, knots_m, np.exp(spread * rng.standard_normal(len(knots_m)) - spread**2))


def _blocks(rng: Generator, along_m: Floats, length_m: Range, height_m: float) -> Floats:
    """Level pieces, laid end to end, each at a height of its own."""
    edges_m = np.cumsum(rng.uniform(*length_m, int(along_m[-1] / length_m[0]) + 1))
    return (height_m * rng.uniform(-1.73, 1.73, len(edges_m) + 1))[edges_m.searchsorted(along_m)]


def _bare(rng: Generator, along_m: Floats) -> Floats:
    return np.zeros((2, len(along_m)))


def _patches(rng: Generator, along_m: Floats) -> Floats:
    height_m = rng.uniform(0.0008, 0.0018)
    return np.array([_blocks(rng, along_m, (0.4, 4.0), height_m) for _ in range(2)])


def _slabs(rng: Generator, along_m: Floats) -> Floats:
    """Each slab is tilted, so that the wheel drops at every joint, and curled."""
    slab, part = np.divmod(along_m / rng.uniform(4.0, 6.0), 1)
    shape = (2, int(slab[-1]) + 1)
    faults_m = rng.uniform(0.006, 0.011) * rng.uniform(0.7, 1.3, shape[1]) * rng.uniform(0.85, 1.15, shape)
    curl_m = rng.uniform(0, 0.003) * (2 * part - 1) ** 2
    return np.asarray(faults_m[:, slab.astype(int)] * part + curl_m - 0.015 * (part < 0.015))


def _stones(rng: Generator, along_m: Floats) -> Floats:
    stone_m, height_m = rng.uniform(0.11, 0.2), rng.uniform(0.004, 0.007)
    return np.array([_blocks(rng, along_m, (0.8 * stone_m, 1.2 * stone_m), height_m) for _ in range(2)])


def _washboard(rng: Generator, along_m: Floats) -> Floats:
    cycles = np.cumsum(_patchiness(rng, along_m, 3.0, 0.15)) * STEP_M / rng.uniform(0.6, 1.0)
    ripples_m = rng.uniform(0.001, 0.004) * _patchiness(rng, along_m, 12.0, 0.5) * np.sin(2 * np.pi * cycles)
    return np.asarray(ripples_m + rng.normal(0, 0.002, (2, len(along_m))))


class Surface(NamedTuple):
    level_m3: Range  # Gd(n0): ISO 8608's class A is 16e-6, and each further class four times more
    waviness: Range
    coherent_per_m: float
    patchiness: float
    texture: Callable[[Generator, Floats], Floats]
    top_kmh: float
    events: dict[str, float]  # those that occur here, and how much larger they are


_LARGE = {"pothole": 1.3, "speed_bump": 1.1}
SURFACES = {
    "smooth": Surface(
        (3e-6, 22e-6), (2.0, 2.5), 0.2, 0.15, _bare, 140,
        dict.fromkeys(("light_damage", "pothole", "manhole", "railway_crossing", "speed_bump"), 1.0),
    ),
    "damaged_asphalt": Surface(
        (55e-6, 170e-6), (2.0, 2.3), 0.12, 0.22, _patches, 85,
        {"pothole": 1.1, "speed_bump": 1.0, "railway_crossing": 1.3, "manhole": 1.5},
    ),
    "damaged_concrete": Surface(
        (10e-6, 40e-6), (2.1, 2.5), 0.25, 0.15, _slabs, 120, _LARGE | {"railway_crossing": 1.3}
    ),
    "cobblestone": Surface((50e-6, 180e-6), (2.0, 2.4), 0.12, 0.15, _stones, 42, _LARGE),
    "unpaved": Surface((450e-6, 1200e-6), (2.1, 2.4), 0.06, 0.2, _washboard, 38, {"pothole": 1.6}),
}  # fmt: skip


def pave(rng: Generator, name: str, count: int, wear: float) -> Floats:
    """One section's heights (2, count), left track first. It begins and ends at zero."""
    surface, along_m = SURFACES[name], np.arange(count, dtype=float) * STEP_M
    level_m3 = wear**2 * log_uniform(rng, *surface.level_m3)
    even_m = iso_8608(rng, count, level_m3, rng.uniform(*surface.waviness), surface.coherent_per_m)
    rises_m = np.diff(even_m, prepend=even_m[:, :1]) * _patchiness(rng, along_m, 15.0, surface.patchiness)
    heights_m = np.cumsum(rises_m, axis=1) + surface.texture(rng, along_m)
    heights_m -= heights_m[:, :1]
    return np.asarray(heights_m - heights_m[:, -1:] * along_m / along_m[-1])

"""Random numbers, in named streams so that one part's draws never shift another's."""

import math
import zlib
from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from roadpulse.arrays import Floats

Range = tuple[float, float]
T = TypeVar("T")
WAVES = 24


def stream(seed: int, name: str, number: int = 0) -> Generator:
    return np.random.default_rng([seed, zlib.crc32(name.encode()), number])


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * math.pow(high / low, rng.random())


def either_side(rng: Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def deal(rng: Generator, deck: Sequence[T]) -> Iterator[T]:
    """Shuffled again and again, so that even a short drive meets every card."""
    while deck:
        yield from (deck[index] for index in rng.permutation(len(deck)).tolist())


def undulation(rng: Generator, x: Floats, periods: Range, tilt: float = 0.0) -> Floats:
    """Smooth noise of unit variance, fixed at each x. A wave's amplitude goes as its period to the `tilt`."""
    period = periods[0] * (periods[1] / periods[0]) ** ((np.arange(WAVES) + rng.random(WAVES)) / WAVES)
    amplitude = period**tilt * np.sqrt(2 / (period ** (2 * tilt)).sum())
    total = np.zeros(len(x))
    for size, length, phase in zip(amplitude, period, rng.uniform(0, 2 * np.pi, WAVES), strict=True):
        total += size * np.sin(2 * np.pi / length * x + phase)
    return total


def smooth_step(x: Floats) -> Floats:
    """From 0 at 0 to 1 at 1."""
    x = np.clip(x, 0, 1)
    return x * x * (3 - 2 * x)

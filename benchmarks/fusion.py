"""Fusion's error rates and speed, on simulated votes drawn from the paper's Table 4.

Against crowd-kit, both get the same votes as integer codes and no matrix, and run 20 EM iterations. The time
is CPU time, from the table to the labels. A fifth of the vehicles vote at random. Roadpulse learns from at
most 20,000 votes a vehicle: a fifth of the votes with 5 vehicles, and all of them with 50. With votes on
different days it also runs its forward-backward pass, for which crowd-kit has no counterpart.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Figure, peer, process_cost
from fleet.fusion import Votes, apply, learn
from fleet.fusion.paper import METHODS
from fleet.fusion.votes import DAY_S
from simulator.fusion import scenarios
from simulator.fusion.voters import BROKEN, CLASSES, TABLE_4, cast, exact_errors

ITERATIONS = 20
FLEET = [TABLE_4, TABLE_4, BROKEN, TABLE_4, TABLE_4]


def _em(votes: Votes, truth: np.ndarray) -> tuple[float, float]:
    started_s = time.process_time()
    fused = apply(votes, learn(votes, iterations=ITERATIONS, settled=0))
    return time.process_time() - started_s, float(np.mean(fused.label != truth))


def _against_peer(votes: Votes, truth: np.ndarray, folder: Path) -> Iterator[Figure]:
    np.savez(
        folder / "votes.npz", segment=votes.segment, vehicle=votes.vehicle, label=votes.label, truth=truth
    )
    theirs = peer("dawid_skene.py", folder / "votes.npz", ITERATIONS)
    assert theirs["iterations"] == ITERATIONS
    spread = replace(votes, time_s=np.arange(len(votes)) // len(truth) * DAY_S)
    for when, each in (("one day", votes), ("five days", spread)):
        seconds, error = min(_em(each, truth) for _ in range(3))
        yield Figure(
            f"EM against crowd-kit: {len(votes):,} votes of {len(votes.vehicles)} vehicles on {when}",
            f"{theirs['seconds'] / seconds:.1f} times ({seconds:.2f} s to {theirs['seconds']:.1f} s); "
            f"error {error:.4f} to {theirs['error']:.4f}",
            "10 times, no worse",
        )


def measure(folder: Path) -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    for method in METHODS:
        rates = " ".join(f"{exact_errors(method, count).mean():.4f}" for count in (2, 3, 5, 10))
        yield Figure(f"Exact error of the {method} vote with 2, 3, 5 and 10 vehicles", rates)
    rows = scenarios.comparisons(scenarios.changing_road(10_000, rng)[0].curves, 10_000, rng)
    for row, target in zip(rows, ("0.097", "0.086", "0.033"), strict=True):
        yield Figure(f"{row.case}, simulated", f"{row.adaptive:.3f} (paper {row.paper:.3f})", target)

    truth = rng.integers(len(CLASSES), size=100_000)
    few = cast(truth, FLEET, rng)
    names = [f"van-{number}" for number in range(50)]
    many = replace(few, vehicle=few.vehicle * 10 + rng.integers(10, size=len(few)), vehicles=names)
    yield from _against_peer(few, truth, folder)
    yield from _against_peer(many, truth, folder)
    for segments in (20_000, 1_000_000):
        truth = rng.integers(len(CLASSES), size=segments)
        votes = cast(truth, FLEET, rng)
        yield Figure(
            f"EM on {len(votes):,} votes", f"{_em(votes, truth)[0] / len(votes) * 1e6:.2f} µs a vote"
        )

    votes = votes[votes.segment < 200_000]
    table = {"segment": votes.segment, "vehicle": votes.vehicle, "label": np.array(CLASSES)[votes.label]}
    pl.DataFrame(table | {"time": 1_780_000_000 + votes.vehicle * 86_400}).write_csv(folder / "votes.csv")
    cost = process_cost("road-fleet", "fuse", folder / "votes.csv", "--out", folder / "fused.csv")
    yield Figure("`road-fleet fuse` on 1,000,000 votes of five days", str(cost))

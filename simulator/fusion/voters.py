"""Simulated vehicles that vote on simulated segments."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.stats import multinomial

from fleet.fusion import Beliefs, Confusion, Votes, fuse
from fleet.fusion.paper import class_scores, vote
from fleet.fusion.votes import winners
from roadpulse.arrays import Floats, Ints

CLASSES = ["no_defects", "minor_defects", "major_defects", "cobblestone", "concrete_joints"]
TABLE_4 = np.array(
    [
        [0.9, 0.02, 0.03, 0.01, 0.04],
        [0.1, 0.8, 0.05, 0.02, 0.03],
        [0.07, 0.03, 0.82, 0.04, 0.04],
        [0.001, 0.067, 0.023, 0.822, 0.087],
        [0.13, 0.02, 0.03, 0.09, 0.73],
    ]
)
BROKEN = np.full_like(TABLE_4, 1 / len(CLASSES))


def cast(truth: Ints, matrices: Sequence[Floats], rng: np.random.Generator, time_s: float = 0.0) -> Votes:
    """Each vehicle, with its own true matrix, passes every segment once."""
    labels = [
        (rng.random((len(truth), 1)) > each.cumsum(axis=1)[truth, :-1]).sum(axis=1) for each in matrices
    ]
    return _votes(np.array(labels), time_s)


def _votes(labels: Ints, time_s: float = 0.0) -> Votes:
    vehicle, segment = np.indices(labels.shape).reshape(2, -1)
    names = [f"vehicle-{number + 1}" for number in range(len(labels))]
    return Votes(segment, vehicle, np.full(labels.size, time_s), labels.ravel(), names, CLASSES)


def assumed(votes: Votes) -> Floats:
    """The server believes Table 4 of every vehicle."""
    return np.tile(TABLE_4, (len(votes.vehicles), 1, 1))


def adaptive(votes: Votes) -> tuple[Ints, Beliefs]:
    fused, beliefs = fuse(votes, dict.fromkeys(votes.vehicles, Confusion(CLASSES, TABLE_4.tolist())))
    return fused.label, beliefs


def labels_by(method: str, votes: Votes, forgetting: float = 1.0) -> Ints:
    if method == "adaptive":
        return adaptive(votes)[0]
    return vote(votes, method, assumed(votes), forgetting).label


def exact_errors(method: str, vehicles: int) -> Floats:
    """Each true class's error rate under Table 4, summed over every way that the votes can fall."""
    size = len(CLASSES)
    heads = [head for head in product(range(vehicles + 1), repeat=size - 1) if sum(head) <= vehicles]
    tallies = np.array([(*head, vehicles - sum(head)) for head in heads])
    votes = _votes(np.array([np.repeat(np.arange(size), tally) for tally in tallies]).T)
    chosen = winners(class_scores(votes, method, assumed(votes)))
    chances = np.array([multinomial.pmf(tallies, vehicles, row) for row in TABLE_4])
    return np.asarray(1 - (chances * chosen / chosen.sum(axis=0)).sum(axis=1))

"""The votes of Hofmockel, Masino and others (2018), with their broken-sensor rule and forgetting factor.

A precision matrix has the true class by row and rows that sum to 1. `matrices` has one for each vehicle.
"""

import numpy as np

from fleet.fusion.votes import WEEK_S, Fused, Votes, distinct, latest
from roadpulse.arrays import Floats

METHODS = ("majority", "diagonal", "matrix")
BROKEN_DIFFERENCE = 0.15
BROKEN_SEGMENTS = 5_000
BROKEN_VEHICLES = 3
NEARLY_NEVER = 1e-12  # stands for a matrix's zeros, so that two vehicles cannot rule out every class


def vote(votes: Votes, method: str, matrices: Floats, forgetting: float = 1.0) -> Fused:
    """A vote that is n weeks older than the segment's newest has the weight `forgetting` to the n."""
    scores = class_scores(votes, method, matrices, forgetting)
    return Fused.from_scores(distinct(votes.segment)[0], scores, votes.classes)


def class_scores(votes: Votes, method: str, matrices: Floats, forgetting: float = 1.0) -> Floats:
    """By class and segment."""
    segment = distinct(votes.segment)[1]
    weight = forgetting ** ((latest(segment, votes.time_s)[segment] - votes.time_s) / WEEK_S)
    cast = votes.vehicle * len(votes.classes) + votes.label
    worth = _worth(method, matrices).transpose(1, 0, 2).reshape(len(votes.classes), -1)
    scores = np.array([np.bincount(segment, row[cast] * weight) for row in worth], dtype=float)
    return np.exp(scores - scores.max(axis=0)) if method == "matrix" else scores


def adjust_for_broken_sensors(votes: Votes, matrices: Floats) -> tuple[Floats, list[str]]:
    """Estimates each vehicle's matrix from the others' vote, and takes it where it differs by over 0.15.

    The worst vehicle goes first and the rest are judged again, since its votes spoil their estimates.
    """
    matrices, broken = matrices.copy(), []
    suspects = set(np.unique(votes.vehicle).tolist())
    while len(suspects) >= BROKEN_VEHICLES:
        estimates = {vehicle: _estimate(votes, matrices, vehicle) for vehicle in sorted(suspects)}
        difference = {vehicle: np.abs(estimates[vehicle] - matrices[vehicle]).max() for vehicle in estimates}
        worst = max(difference, key=difference.__getitem__)
        if difference[worst] <= BROKEN_DIFFERENCE:
            break
        matrices[worst] = estimates[worst]
        suspects.remove(worst)
        broken.append(votes.vehicles[worst])
    return matrices, broken


def _estimate(votes: Votes, matrices: Floats, vehicle: int) -> Floats:
    own = votes[votes.vehicle == vehicle]
    others = vote(votes[votes.vehicle != vehicle], "matrix", matrices)
    own = own[np.isin(own.segment, others.segment)]
    if len(distinct(own.segment)[0]) < BROKEN_SEGMENTS:
        return np.asarray(matrices[vehicle])
    counts = np.array(matrices[vehicle])  # as one more vote, for classes that never occur
    np.add.at(counts, (others.label[others.segment.searchsorted(own.segment)], own.label), 1)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _worth(method: str, matrices: Floats) -> Floats:
    """What one vote adds to each class's score."""
    matrices = np.maximum(matrices, NEARLY_NEVER)
    if method == "matrix":
        return np.log(matrices)
    return np.eye(matrices.shape[1]) * (matrices if method == "diagonal" else np.ones_like(matrices))

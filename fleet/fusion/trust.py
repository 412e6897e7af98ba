"""How far each vehicle is believed: at the start, and whether its sensor is broken."""

from collections.abc import Mapping

import numpy as np

from fleet.fusion.votes import DAY_S, Confusion, Votes, distinct
from roadpulse.arrays import Bools, Floats

UNKNOWN_SKILL = 0.75  # with no matrix, a vehicle is taken to know this often, and else to guess
DOUBT = 0.02  # no cross-validation proves that a mistake is impossible
NEVER = 1e-6
FEWEST_SHARED_VOTES = 20
FEWEST_VEHICLES = 3  # of two that disagree, either may be the broken one
RECENT_VOTES = 1_000
SIGMAS = 3.0


def starting_matrices(
    votes: Votes, confusions: Mapping[str, Confusion], shares: Floats, doubt: float
) -> Floats:
    """One for each vehicle, over the votes' classes. Models may know different classes."""
    size, places = len(votes.classes), {name: place for place, name in enumerate(votes.classes)}
    guess = UNKNOWN_SKILL * np.eye(size) + (1 - UNKNOWN_SKILL) * shares
    matrices = np.tile(guess, (len(votes.vehicles), 1, 1))
    if not confusions:
        return matrices
    voted = (
        np.bincount(votes.vehicle * size + votes.label, minlength=len(matrices) * size).reshape(-1, size) > 0
    )
    for matrix, can_say, vehicle in zip(matrices, voted, votes.vehicles, strict=True):
        classes, rows = confusions.get(vehicle, ([], []))
        if not classes or len(rows) != len(classes) or any(len(row) != len(classes) for row in rows):
            continue
        counts = np.maximum(np.array(rows, dtype=float), 0)
        known = np.array([places[name] for name in classes])
        seen = counts.sum(axis=1) > 0
        given = counts[seen] / counts[seen].sum(axis=1, keepdims=True)
        matrix[np.ix_(known[seen], known)] = (1 - doubt) * given + doubt / len(known)
        can_say[known] = True
        matrix[:] = np.maximum(matrix * can_say, NEVER)
    return np.asarray(matrices / matrices.sum(axis=2, keepdims=True))


def are_recent(votes: Votes, counted: Bools) -> Bools:
    """Each vehicle's last days, which are judged apart so that long good service cannot hide a new fault."""
    day = (votes.time_s / DAY_S).astype(np.intp)
    day = day.max() - day
    keys, shift = distinct(votes.vehicle * (day.max() + 1) + day)
    vehicle, amounts = keys // (day.max() + 1), np.bincount(shift, counted)
    later = np.cumsum(amounts) - amounts
    return np.asarray(later - later[vehicle.searchsorted(vehicle)] < RECENT_VOTES)[shift]


def agreement(counts: Floats) -> Floats:
    """`counts` sets each vehicle's votes against what the other vehicles say. NaN where there are too few."""
    totals = counts.sum(axis=(1, 2))
    return np.asarray(np.einsum("vii->v", counts) / np.where(totals >= FEWEST_SHARED_VOTES, totals, np.nan))


def find_broken(counts: Floats) -> Bools:
    """Those that agree far less than the median vehicle, or hardly more than chance where that one does.

    The first finds noise on a uniformly good road, the second a sensor that is stuck on the commonest class.
    """
    agreed = agreement(counts)
    judged = np.isfinite(agreed)
    if judged.sum() < FEWEST_VEHICLES:
        return np.zeros(len(counts), dtype=bool)
    totals = np.maximum(counts.sum(axis=(1, 2)), 1)
    true_shares = counts.sum(axis=2) / totals[:, None]
    chance = np.einsum("vi,vi->v", true_shares, counts.sum(axis=1)) / totals
    kappa = (agreed - chance) / np.maximum(1 - chance, NEVER)
    usual, usual_kappa = np.median(agreed[judged]), np.median(kappa[judged])
    noisy = (agreed < 0.6 * usual) & (usual - agreed > SIGMAS * 0.5 / np.sqrt(totals))
    telling_votes = totals * (1 - true_shares.max(axis=1))  # kappa says nothing on roads of one class
    blind = (kappa < usual_kappa / 3) & ((usual_kappa - kappa) * np.sqrt(np.abs(telling_votes)) > SIGMAS / 2)
    return np.asarray(noisy | blind)

"""Keeping one vehicle that always misreads a place from outvoting the others by passing it often."""

from dataclasses import replace

import numpy as np

from fleet.fusion.chains import Chains, Parameters
from fleet.fusion.votes import Votes, distinct, latest
from roadpulse.arrays import Bools, Floats, Ints

FREQUENT_PASSES = 3
FREQUENT_RATIO = 2.0  # to the other vehicles' mean number of passes
CONTRADICTION = 4.0  # how much likelier the others' votes must be without the frequent vehicle's
DISPUTED_VOTES = 1.5  # the most that one vehicle counts for on a disputed segment
DISPUTED_MEMORY = 0.9  # each pass there counts this much of the next


class Pairs:
    """Which vehicle passed which segment how often."""

    def __init__(self, votes: Votes) -> None:
        self.segment = distinct(votes.segment)[1]  # of each vote
        keys, self.pair = distinct(self.segment * len(votes.vehicles) + votes.vehicle)
        self._pair_segment = keys // len(votes.vehicles)
        self.passes = np.bincount(self.pair)  # of each pair
        self.vehicles = np.bincount(self._pair_segment)  # of each segment
        self.votes = np.bincount(self.segment)  # of each segment

    def once(self, counted: Bools) -> Floats:
        """Weights with which each pair's counted votes make one vote together."""
        return np.asarray(counted / np.maximum(np.bincount(self.pair, counted), 1)[self.pair])

    def frequent(self) -> Bools:
        """The votes of each segment's most frequent vehicle, where it far outnumbers the others."""
        order = self.passes * len(self.passes) + np.arange(len(self.passes))  # leaves no ties
        most, pair = np.divmod(
            np.maximum.reduceat(order, np.cumsum(self.vehicles) - self.vehicles), len(order)
        )
        usual = (self.votes - most) / np.maximum(self.vehicles - 1, 1)
        is_frequent = np.zeros(len(order), dtype=bool)
        is_frequent[pair] = (self.vehicles > 1) & (
            most >= np.maximum(FREQUENT_PASSES, FREQUENT_RATIO * usual)
        )
        return is_frequent[self.pair]


def settle_disputes(votes: Votes, pairs: Pairs, parameters: Parameters) -> tuple[Votes, Floats]:
    """The votes and their weights. Where the others contradict the frequent vehicle, each counts about once.

    Its later passes are then dated back to the others' last, since they are no news of a change.
    """
    weight, frequent = np.ones(len(votes)), pairs.frequent()
    if not frequent.any():
        return votes, weight
    rows = np.flatnonzero(np.isin(pairs.segment, pairs.segment[frequent]))
    together, own, others = (
        Chains(votes[part], weight[part]).filter(parameters)[1]
        for part in (rows, rows[frequent[rows]], rows[~frequent[rows]])
    )
    disputed = own + others - together > np.log(CONTRADICTION)
    rows = rows[disputed[distinct(pairs.segment[rows])[1]]]
    weight[rows] = _capped(pairs.pair[rows], votes.time_s[rows])
    time_s, segment = votes.time_s.copy(), pairs.segment[rows]
    others_last_s = latest(segment, np.where(frequent[rows], -np.inf, time_s[rows]))
    time_s[rows] = np.minimum(time_s[rows], others_last_s[segment])
    return replace(votes, time_s=time_s), weight


def _capped(pair: Ints, time_s: Floats) -> Floats:
    order = np.lexsort((-time_s, pair))
    weight = np.empty(len(pair))
    weight[order] = DISPUTED_MEMORY ** (np.arange(len(pair)) - pair[order].searchsorted(pair[order]))
    return np.asarray(weight * np.minimum(1, DISPUTED_VOTES / np.bincount(pair, weight)[pair]))

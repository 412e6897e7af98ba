"""Each segment's class as a Markov chain, and the forward-backward algorithm on all chains at once.

Now and then a segment's class is drawn afresh from the prior. A cell holds one segment's votes of one day.
Cells lie step by step: every segment's first day, then every second day, with the longest chains first.
Each step is thus one slice, whose segments are the first ones of the step before.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array

from fleet.fusion.votes import DAY_S, Votes, distinct
from roadpulse.arrays import Floats

Singles = NDArray[np.float32]  # twice as fast, and exact enough
MOST_REDRAWS = 30.0  # expected in one gap: the past is long forgotten by then, and the odds stay finite


class Parameters(NamedTuple):
    matrices: Floats  # by vehicle, true class and predicted class
    prior: Floats
    redraws_per_day: float


class Smoothed(NamedTuple):
    belief: Singles  # by class and cell, given all of the segment's votes
    draws: Floats  # how often each class was drawn from the prior
    redraws: float


class Chains:
    def __init__(self, votes: Votes, weight: Floats) -> None:
        self.segments, segment = distinct(votes.segment)
        day = np.floor(votes.time_s / DAY_S).astype(np.intp)
        day -= day.min()
        days = day.max() + 1
        keys, cell = distinct(segment * days + day)
        cell_segment = keys // days

        lengths = np.bincount(cell_segment)
        firsts = np.cumsum(lengths) - lengths
        step = np.arange(len(keys)) - firsts[cell_segment]
        bounds = np.append(0, np.cumsum(np.bincount(step)))
        rank = np.empty_like(lengths)
        rank[np.argsort(-lengths, kind="stable")] = np.arange(len(lengths))
        place = bounds[step] + rank[cell_segment]

        self.cell = place[cell]  # of each vote
        self._last_cell = place[firsts + lengths - 1]  # of each segment
        gaps = np.empty_like(keys)
        gaps[place[1:]] = np.diff(keys)
        gaps[: len(lengths)] = 0
        self.gap_days = gaps.astype(np.float32)  # of each cell, since the one before
        self._gaps_days, self._gap = distinct(gaps)
        self._place, self._firsts = place, firsts
        self._steps = [slice(first, last) for first, last in pairwise(bounds.tolist())]
        self._cast = votes.vehicle * len(votes.classes) + votes.label
        self._shape = (len(votes.vehicles), len(votes.classes), len(votes.classes))
        self._group_by_ballot(weight)
        # Written anew in each pass: taking fresh memory would cost as much as the arithmetic.
        self._belief, self._predicted = np.empty((2, len(votes.classes), len(keys)), np.float32)

    def tally(self, weight: Floats) -> coo_array:
        """The votes' weight by vehicle and label, and by cell."""
        entries = self._cast.astype(np.int32), self.cell.astype(np.int32)
        shape = (self._shape[0] * self._shape[1], len(self.gap_days))
        return coo_array((weight.astype(np.float32), entries), shape)

    def confusions(self, tally: coo_array, belief: Singles) -> Floats:
        """Expected counts by vehicle, true class and predicted class."""
        counts = np.array([tally @ row for row in belief], dtype=float)
        return counts.reshape(len(belief), self._shape[0], -1).transpose(1, 0, 2)

    def filter(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Each segment's belief at its last vote, by class, and the log probability of its votes."""
        odds, scale, total = self._forward(parameters)
        by_cell = scale[self._ballot] + np.log(total / (1 + odds))
        evidence = np.add.reduceat(by_cell[self._place], self._firsts, dtype=float)
        return self._belief[:, self._last_cell].astype(float), evidence

    def smooth(self, parameters: Parameters) -> Smoothed:
        """The belief holds until the next call of this or `filter`."""
        odds, belief = self._forward(parameters)[0], self._belief
        prior = parameters.prior.astype(np.float32)
        draws, redraws = np.zeros(len(prior)), 0.0
        for before, step in reversed(list(pairwise(self._steps))):
            surprise = np.divide(belief[:, step], self._predicted[:, step], out=self._predicted[:, step])
            afresh = prior @ surprise
            draws += prior * (surprise @ odds[step])
            redraws += parameters.redraws_per_day * float((afresh * (1 + odds[step])) @ self.gap_days[step])
            surprise += afresh * odds[step]
            belief[:, before][:, : len(afresh)] *= surprise
        return Smoothed(belief, draws + belief[:, self._steps[0]].sum(axis=1), redraws)

    def _group_by_ballot(self, weight: Floats) -> None:
        """A cell's ballot is its votes. Most hold one, so they share a few ballots, each weighed once."""
        casts, count = self._shape[0] * self._shape[1], len(self.gap_days)
        is_mixed = np.bincount(self.cell, minlength=count) > 1
        is_mixed[self.cell[weight != 1]] = True
        mixed, rows = np.flatnonzero(is_mixed), np.flatnonzero(is_mixed[self.cell])
        self._ballot = np.empty(count, np.intp)  # of each cell
        self._ballot[self.cell] = self._cast
        self._ballot[mixed] = casts + np.arange(len(mixed))
        ballot = np.append(np.arange(casts), self._ballot[self.cell[rows]]).astype(np.int32)
        cast = np.append(np.arange(casts), self._cast[rows]).astype(np.int32)
        weights = np.append(np.ones(casts), weight[rows]).astype(np.float32)
        self._ballots = coo_array((weights, (ballot, cast)), (casts + len(mixed), casts))

    def _forward(self, parameters: Parameters) -> tuple[Singles, Singles, Singles]:
        """Gives each cell's odds of a redraw, and by what the ballots and the cells were divided."""
        prior = parameters.prior.astype(np.float32)[:, None]
        worth = np.log(parameters.matrices, dtype=np.float32).transpose(1, 0, 2).reshape(len(prior), -1)
        likelihood = np.array([self._ballots @ row for row in worth]).reshape(len(prior), -1)
        scale, total = likelihood.max(axis=0), np.empty_like(self.gap_days)
        np.exp(np.subtract(likelihood, scale, out=likelihood), out=likelihood)
        belief = likelihood.take(self._ballot, axis=1, out=self._belief, mode="wrap")  # unbuffered
        redraws = np.minimum(self._gaps_days * parameters.redraws_per_day, MOST_REDRAWS)
        odds = np.expm1(redraws).astype(np.float32).take(self._gap)
        earlier = None
        for step in self._steps:
            now = belief[:, step]
            if earlier is None:
                now *= prior
            else:
                predicted = np.multiply(prior, odds[step], out=self._predicted[:, step])
                predicted += earlier[:, : now.shape[1]]
                now *= predicted
            now /= now.sum(axis=0, out=total[step])
            earlier = now
        return odds, scale, total

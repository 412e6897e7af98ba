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
        cell_segment, cell_day = np.divmod(keys, days)

        lengths = np.bincount(cell_segment)
        firsts = np.cumsum(lengths) - lengths
        step = np.arange(len(keys)) - firsts[cell_segment]
        bounds = np.append(0, np.cumsum(np.bincount(step)))
        rank = np.empty_like(lengths)
        rank[np.argsort(-lengths, kind="stable")] = np.arange(len(lengths))
        place = bounds[step] + rank[cell_segment]

        self.cell = place[cell]  # of each vote
        self._last_cell = place[firsts + lengths - 1]  # of each segment
        self.gap_days = np.zeros(len(keys), np.float32)
        self.gap_days[place] = np.diff(cell_day, prepend=0) * (step > 0)
        self._place, self._firsts = place, firsts
        self._steps = [slice(first, last) for first, last in pairwise(bounds.tolist())]
        cast = votes.vehicle * len(votes.classes) + votes.label
        self._entries = self.cell.astype(np.int32), cast.astype(np.int32)
        self._shape = (len(votes.vehicles), len(votes.classes), len(votes.classes))
        self._tally = self.tally(weight)

    def tally(self, weight: Floats) -> coo_array:
        """The votes' weight by cell, and by vehicle and label."""
        shape = (len(self.gap_days), self._shape[0] * self._shape[1])
        return coo_array((weight.astype(np.float32), self._entries), shape)

    def confusions(self, tally: coo_array, belief: Singles) -> Floats:
        """Expected counts by vehicle, true class and predicted class."""
        by_vote = tally.T
        counts = np.array([by_vote @ row for row in belief], dtype=float)
        return counts.reshape(len(belief), self._shape[0], -1).transpose(1, 0, 2)

    def filter(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Each segment's belief at its last vote, by class, and the log probability of its votes."""
        belief, _, scale, total = self._forward(parameters)
        evidence = np.add.reduceat((scale + np.log(total))[self._place], self._firsts, dtype=float)
        return belief[:, self._last_cell].astype(float), evidence

    def smooth(self, parameters: Parameters) -> Smoothed:
        belief, redrawn, _, _ = self._forward(parameters)
        prior = parameters.prior.astype(np.float32)
        draws, redraws = np.zeros(len(prior)), 0.0
        for before, step in reversed(list(pairwise(self._steps))):
            earlier = belief[:, before.start : before.start + step.stop - step.start]
            surprise = belief[:, step] / _predict(earlier, prior, redrawn[step])
            afresh = prior @ surprise
            draws += prior * (surprise @ redrawn[step])
            redraws += parameters.redraws_per_day * float(afresh @ self.gap_days[step])
            surprise *= 1 - redrawn[step]
            surprise += afresh * redrawn[step]
            earlier *= surprise
        return Smoothed(belief, draws + belief[:, self._steps[0]].sum(axis=1), redraws)

    def _forward(self, parameters: Parameters) -> tuple[Singles, Singles, Singles, Singles]:
        prior = parameters.prior.astype(np.float32)
        worth = np.log(parameters.matrices, dtype=np.float32).transpose(1, 0, 2).reshape(len(prior), -1)
        belief = np.array([self._tally @ row for row in worth]).reshape(len(prior), -1)
        scale, total = belief.max(axis=0), np.empty_like(self.gap_days)
        np.exp(np.subtract(belief, scale, out=belief), out=belief)
        redrawn = -np.expm1(self.gap_days * np.float32(-parameters.redraws_per_day))
        earlier = None
        for step in self._steps:
            now = belief[:, step]
            now *= prior[:, None] if earlier is None else _predict(earlier, prior, redrawn[step])
            now /= now.sum(axis=0, out=total[step])
            earlier = now
        return belief, redrawn, scale, total


def _predict(earlier: Singles, prior: Singles, redrawn: Singles) -> Singles:
    predicted = earlier[:, : len(redrawn)] * (1 - redrawn)
    predicted += prior[:, None] * redrawn
    return predicted

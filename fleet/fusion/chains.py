"""Each segment's class as a Markov chain, and the forward-backward algorithm on all chains at once.

Now and then a segment's class is drawn afresh from the prior. A cell holds one segment's votes of one day.
Cells lie step by step: every segment's first day, then every second day, with the longest chains first.
Each step is thus one slice, whose segments are the first ones of the step before.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fleet.fusion.votes import DAY_S, Votes, distinct
from roadpulse.arrays import Floats


class Parameters(NamedTuple):
    matrices: Floats  # by vehicle, true class and predicted class
    prior: Floats
    redraws_per_day: float


class Smoothed(NamedTuple):
    belief: Floats  # by class and cell, given all of the segment's votes
    draws: Floats  # how often each class was drawn from the prior
    redraws: float


class Chains:
    def __init__(self, votes: Votes, weight: Floats) -> None:
        self.segments, segment = distinct(votes.segment)
        day = (votes.time_s // DAY_S).astype(np.intp)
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
        self.last_cell = place[firsts + lengths - 1]  # of each segment
        self.gap_days = np.zeros(len(keys))
        self.gap_days[place] = np.diff(cell_day, prepend=0) * (step > 0)
        self._place, self._firsts = place, firsts
        self._steps = [slice(first, last) for first, last in pairwise(bounds.tolist())]
        self._cast = votes.vehicle * len(votes.classes) + votes.label
        self._shape = (len(votes.vehicles), len(votes.classes), len(votes.classes))
        self._tally = self.tally(weight)

    def tally(self, weight: Floats) -> csr_array:
        """The votes' weight by cell, and by vehicle and label."""
        shape = (len(self.gap_days), self._shape[0] * self._shape[1])
        return csr_array((weight, (self.cell.astype(np.int32), self._cast.astype(np.int32))), shape)

    def confusions(self, tally: csr_array, belief: Floats) -> Floats:
        """Expected counts by vehicle, true class and predicted class."""
        return np.asarray((tally.T @ belief.T).reshape(self._shape).transpose(0, 2, 1))

    def filter(self, parameters: Parameters) -> tuple[Floats, Floats]:
        """Each cell's belief given the votes up to it, and the log probability of each segment's votes."""
        belief, scale, total = self._forward(parameters)
        return belief, np.add.reduceat((scale + np.log(total))[self._place], self._firsts)

    def smooth(self, parameters: Parameters) -> Smoothed:
        belief, prior = self._forward(parameters)[0], parameters.prior
        draws, redraws = np.zeros(len(prior)), 0.0
        for before, step in reversed(list(pairwise(self._steps))):
            expected = parameters.redraws_per_day * self.gap_days[step]
            redrawn = -np.expm1(-expected)
            earlier = belief[:, before.start : before.start + step.stop - step.start]
            surprise = belief[:, step] / (earlier * (1 - redrawn) + prior[:, None] * redrawn)
            was_redrawn = redrawn * (prior @ surprise)
            draws += prior * (surprise @ redrawn)
            redraws += was_redrawn @ (expected / redrawn)
            earlier *= surprise * (1 - redrawn) + was_redrawn
        return Smoothed(belief, draws + belief[:, self._steps[0]].sum(axis=1), redraws)

    def _forward(self, parameters: Parameters) -> tuple[Floats, Floats, Floats]:
        prior = parameters.prior[:, None]
        worth = np.log(parameters.matrices).transpose(0, 2, 1).reshape(-1, len(prior))
        belief = np.ascontiguousarray((self._tally @ worth).T)
        scale, total = belief.max(axis=0), np.empty(len(self.gap_days))
        np.exp(np.subtract(belief, scale, out=belief), out=belief)
        earlier = None
        for step in self._steps:
            now = belief[:, step]
            if earlier is None:
                now *= prior
            else:
                redrawn = -np.expm1(-parameters.redraws_per_day * self.gap_days[step])
                now *= earlier[:, : len(redrawn)] * (1 - redrawn) + prior * redrawn
            now /= now.sum(axis=0, out=total[step])
            earlier = now
        return belief, scale, total

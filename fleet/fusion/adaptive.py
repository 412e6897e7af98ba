"""The default fusion: EM learns each vehicle's matrix, the class prior and how often segments change."""

from collections.abc import Mapping

import msgspec
import numpy as np

from fleet.fusion.chains import Chains, Parameters
from fleet.fusion.repeats import Pairs, settle_disputes
from fleet.fusion.trust import DOUBT, NEVER, agreement, are_recent, find_broken, starting_matrices
from fleet.fusion.votes import DAY_S, Confusion, Fused, Votes, distinct, latest
from roadpulse.arrays import Floats

ITERATIONS = 60
PRIOR_ITERATIONS = 5  # these come first, or the matrices would absorb the classes' unequal shares
SETTLED = 5e-4
MATRIX_VOTES = 10.0  # each row of a starting matrix counts as this many votes
PRIOR_SEGMENTS = 5.0  # each class starts with this many segments
LEARNT_PASSES = 5.0  # a vehicle's passes over one segment teach no more than this many
SAMPLED_VOTES = 20_000  # of each vehicle are enough to learn its matrix to about 1%
SAMPLED_SEGMENTS = 5_000  # at the least, however often each was passed
STARTING_DAYS = 730.0  # between redraws
SHORTEST_DAYS = 14.0
ALWAYS_WRONG = 0.05  # the chance that a vehicle misreads a place however often it passes


class Beliefs(msgspec.Struct, frozen=True):
    """What was learnt. The empty default stands for nothing yet."""

    prior: dict[str, float] = {}
    redraws_per_day: float = 1 / STARTING_DAYS
    matrices: dict[str, Confusion] = {}
    accuracy: dict[str, float] = {}  # agreement with the others, for vehicles that share enough road
    broken: list[str] = []


def fuse(votes: Votes, confusions: Mapping[str, Confusion] = {}) -> tuple[Fused, Beliefs]:
    beliefs = learn(votes, confusions)
    return apply(votes, beliefs), beliefs


def learn(
    votes: Votes,
    confusions: Mapping[str, Confusion] = {},
    iterations: int = ITERATIONS,
    settled: float = SETTLED,
) -> Beliefs:
    """`confusions` holds the starting matrix of each vehicle that has one. Time is linear in the votes."""
    if not len(votes):
        return Beliefs()
    votes = votes.knowing(name for confusion in confusions.values() for name in confusion.classes)
    votes = _sampled(votes)
    pairs = Pairs(votes)
    once = pairs.once(np.ones(len(votes), dtype=bool))
    shares = _shares(np.bincount(votes.label, once, len(votes.classes)).astype(float))
    start = Parameters(starting_matrices(votes, confusions, shares, DOUBT), shares, 1 / STARTING_DAYS)
    votes, weight = settle_disputes(votes, pairs, start)
    chains = Chains(votes, weight)
    # A lone vote can only agree with itself, so it teaches nothing about its vehicle.
    lessons = chains.tally(np.minimum(weight, LEARNT_PASSES * once) * (pairs.votes > 1)[pairs.segment])
    watched_days = float(chains.gap_days.sum(dtype=float))

    now = start
    for iteration in range(iterations):
        smoothed, before = chains.smooth(now), now
        now = now._replace(prior=_shares(smoothed.draws))
        if iteration >= PRIOR_ITERATIONS:
            counts = chains.confusions(lessons, smoothed.belief)
            rate = min((smoothed.redraws + 1) / (watched_days + STARTING_DAYS), 1 / SHORTEST_DAYS)
            now = Parameters(_rows(counts + MATRIX_VOTES * start.matrices), now.prior, rate)
            if _moved(before, now, watched_days / len(chains.segments)) < settled:
                break

    shared = (pairs.vehicles > 1)[pairs.segment]
    recent = shared & are_recent(votes, shared)
    compared, lately = _against_others(votes, chains, now, once * shared, pairs.once(recent))
    broken = find_broken(compared) | find_broken(lately)
    # A broken vehicle no longer leans on its model's matrix, even for classes that it has seldom met.
    habits = _rows(compared[broken].sum(axis=1, keepdims=True) + 1)
    now.matrices[broken] = _rows(compared[broken] + MATRIX_VOTES * habits)
    classes, names = list(votes.classes), np.array(votes.vehicles, dtype=object)
    accuracy, voted = agreement(compared), np.bincount(votes.vehicle, minlength=len(names)) > 0
    matrices = [Confusion(classes, matrix) for matrix in now.matrices[voted].tolist()]
    judged = np.isfinite(accuracy)
    return Beliefs(
        prior=dict(zip(classes, now.prior.tolist(), strict=True)),
        redraws_per_day=float(now.redraws_per_day),
        matrices=dict(zip(names[voted], matrices, strict=True)),
        accuracy=dict(zip(names[judged], accuracy[judged].tolist(), strict=True)),
        broken=names[broken].tolist(),
    )


def apply(
    votes: Votes, beliefs: Beliefs, confusions: Mapping[str, Confusion] = {}, now_s: float | None = None
) -> Fused:
    """Learns nothing, so any subset of the segments may be given. `confusions` serve vehicles not yet learnt.

    The class is that at the segment's last vote. With `now_s`, the confidence allows for a change since.
    """
    votes = votes.knowing([*beliefs.prior, *(name for each in confusions.values() for name in each.classes)])
    if not len(votes):
        return Fused(votes.segment, votes.label, np.empty(0), votes.classes)
    prior = _rows(np.array([beliefs.prior.get(name, 1 / len(votes.classes)) for name in votes.classes]))
    matrices = starting_matrices(votes, beliefs.matrices, prior, 0.0)
    if new := [row for row, vehicle in enumerate(votes.vehicles) if vehicle not in beliefs.matrices]:
        matrices[new] = starting_matrices(votes, confusions, prior, DOUBT)[new]
    parameters, pairs = Parameters(matrices, prior, beliefs.redraws_per_day), Pairs(votes)
    chains = Chains(*settle_disputes(votes, pairs, parameters))
    fused = Fused.from_scores(chains.segments, chains.filter(parameters)[0], votes.classes)
    confidence = np.minimum(fused.confidence, 1 - ALWAYS_WRONG**pairs.vehicles)
    if now_s is not None:
        age_days = np.maximum(now_s - latest(pairs.segment, votes.time_s), 0) / DAY_S
        confidence += (confidence - prior[fused.label]) * np.expm1(-beliefs.redraws_per_day * age_days)
    return Fused(fused.segment, fused.label, confidence, votes.classes)


def _sampled(votes: Votes) -> Votes:
    """Whole segments, drawn so that each vehicle keeps enough votes."""
    wanted = SAMPLED_VOTES / np.maximum(np.bincount(votes.vehicle), 1)
    if wanted.min() >= 1:
        return votes
    segments, segment = distinct(votes.segment)
    wanted = np.maximum(wanted, SAMPLED_SEGMENTS / len(segments))
    kept = np.random.default_rng(0).random(len(segments)) < latest(segment, wanted[votes.vehicle])
    return votes[kept[segment]]


def _against_others(votes: Votes, chains: Chains, parameters: Parameters, *weights: Floats) -> Floats:
    """Counts by vehicle of each vote against the likeliest class without that vote, for each weighting."""
    size = len(votes.classes)
    cast = votes.vehicle * size + votes.label
    likelihoods = parameters.matrices.transpose(1, 0, 2).reshape(size, -1).astype(np.float32)
    best, truth = np.zeros(len(votes), np.float32), np.zeros(len(votes), np.int16)
    for label, (belief, own) in enumerate(zip(chains.smooth(parameters).belief, likelihoods, strict=True)):
        without = belief[chains.cell] / own[cast]
        np.maximum(truth, (without > best) * np.int16(label), out=truth)
        np.maximum(best, without, out=best)
    entry = cast * size + truth
    counts = np.array(
        [np.bincount(entry, weight, parameters.matrices.size) for weight in weights], dtype=float
    )
    return counts.reshape(-1, *parameters.matrices.shape).swapaxes(2, 3)


def _moved(before: Parameters, now: Parameters, chain_days: float) -> float:
    matrices = np.abs(now.matrices - before.matrices) * now.prior[:, None] * len(now.prior)
    rate = abs(now.redraws_per_day - before.redraws_per_day) * chain_days
    return float(max(matrices.max(), np.abs(now.prior - before.prior).max(), rate))


def _shares(counts: Floats) -> Floats:
    return _rows(counts + PRIOR_SEGMENTS)


def _rows(counts: Floats) -> Floats:
    counts = np.maximum(counts, NEVER)
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))

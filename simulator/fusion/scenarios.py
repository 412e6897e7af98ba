"""The paper's four scenarios. Each gives curves of the share of segments that are classed wrongly."""

from typing import NamedTuple

import numpy as np

from fleet.fusion import Votes
from fleet.fusion.paper import METHODS, adjust_for_broken_sensors, vote
from fleet.fusion.votes import WEEK_S
from roadpulse.arrays import Floats, Ints
from simulator.fusion.voters import BROKEN, CLASSES, TABLE_4, adaptive, assumed, cast, exact_errors, labels_by

STEPS = range(1, 11)  # vehicles, drives or weeks
FLEETS = 25  # scenario 2 is averaged over this many
OWN_MATRIX_VOTES = 8  # a vehicle's matrix strays from Table 4 as if estimated from this many votes a class
CHANGE_WEEK = 5
FORGETTING = 0.5
UNEQUAL_SHARES = (0.80, 0.12, 0.02, 0.03, 0.03)

Curves = dict[str, list[float]]


class Panel(NamedTuple):
    title: str
    steps: str
    curves: Curves


def _road(segments: int, rng: np.random.Generator) -> Ints:
    return rng.permutation(np.arange(segments) % len(CLASSES))


def _wrong(labels: Ints, truth: Ints) -> float:
    return float(np.mean(labels != truth))


def _growing(votes: Votes) -> list[Votes]:
    return [votes[votes.vehicle < count] for count in STEPS]


def one_matrix(segments: int, rng: np.random.Generator) -> list[Panel]:
    truth = _road(segments, rng)
    fleets = _growing(cast(truth, [TABLE_4] * len(STEPS), rng))
    labels = {method: [labels_by(method, votes) for votes in fleets] for method in METHODS}
    by_method = {method: [_wrong(each, truth) for each in labels[method]] for method in METHODS}
    by_method |= {f"{method}, exact": [exact_errors(method, n).mean() for n in STEPS] for method in METHODS}
    by_class = {
        name.replace("_", " "): [_wrong(each[truth == row], truth[truth == row]) for each in labels["matrix"]]
        for row, name in enumerate(CLASSES)
    }
    return [
        Panel("By method", "vehicles", by_method),
        Panel("Matrix vote, by true class", "vehicles", by_class),
    ]


def own_matrices(segments: int, rng: np.random.Generator) -> list[Panel]:
    def own_matrix() -> Floats:
        return np.array([rng.dirichlet(OWN_MATRIX_VOTES * row) for row in TABLE_4])

    def curves(same_vehicle: bool) -> Curves:
        errors = []
        for _ in range(FLEETS):
            truth = _road(segments // 5, rng)
            matrices = [own_matrix()] * len(STEPS) if same_vehicle else [own_matrix() for _ in STEPS]
            fleets = _growing(cast(truth, matrices, rng))
            errors.append(
                [[_wrong(labels_by(method, votes), truth) for votes in fleets] for method in METHODS]
            )
        return dict(zip(METHODS, np.mean(errors, axis=0).tolist(), strict=True))

    return [Panel("One vehicle", "drives", curves(True)), Panel("One drive each", "vehicles", curves(False))]


def broken_sensor(segments: int, rng: np.random.Generator) -> list[Panel]:
    truth = _road(segments, rng)

    def fleets(broken: int | None) -> list[Votes]:
        return _growing(cast(truth, [BROKEN if number == broken else TABLE_4 for number in STEPS], rng))

    def adjusted(votes: Votes) -> Ints:
        return vote(votes, "matrix", adjust_for_broken_sensors(votes, assumed(votes))[0]).label

    first = {
        name: [_wrong(labels_by("matrix", votes), truth) for votes in fleets(broken)]
        for name, broken in (("all working", None), ("broken", 1))
    }
    with_third = fleets(3)
    third = {
        "unadjusted": [_wrong(labels_by("matrix", votes), truth) for votes in with_third],
        "adjusted by the 0.15 rule": [_wrong(adjusted(votes), truth) for votes in with_third],
        "adaptive": [_wrong(labels_by("adaptive", votes), truth) for votes in with_third],
    }
    return [
        Panel("First vehicle broken", "vehicles", first),
        Panel("Third vehicle broken", "vehicles", third),
    ]


def changing_road(segments: int, rng: np.random.Generator) -> list[Panel]:
    truth, weeks = _road(segments, rng), []
    ways = {"no forgetting": ("matrix", 1.0), f"forgetting {FORGETTING}": ("matrix", FORGETTING)}
    ways["adaptive"] = ("adaptive", 1.0)
    curves: Curves = {name: [] for name in ways}
    for week in STEPS:
        if week == CHANGE_WEEK:
            truth[::3] = (truth[::3] + rng.integers(1, len(CLASSES), len(truth[::3]))) % len(CLASSES)
        weeks.append(cast(truth, [TABLE_4] * 3, rng, week * WEEK_S))
        for name, (method, forgetting) in ways.items():
            curves[name].append(_wrong(labels_by(method, Votes.join(weeks), forgetting), truth))
    return [Panel(f"A third of the segments change in week {CHANGE_WEEK}; 3 vehicles a week", "week", curves)]


class Comparison(NamedTuple):
    case: str
    paper: float
    adaptive: float


def comparisons(changing: Curves, segments: int, rng: np.random.Generator) -> list[Comparison]:
    """The three cases in which `adaptive` is set against the paper's best. Two use ten times the segments."""
    after = slice(CHANGE_WEEK - 1, None)
    summed = sum(changing[f"forgetting {FORGETTING}"][after]), sum(changing["adaptive"][after])
    rows = [Comparison(f"Scenario 4, summed over weeks {CHANGE_WEEK} to {STEPS[-1]}", *summed)]
    unequal = rng.choice(len(CLASSES), 10 * segments, p=UNEQUAL_SHARES)
    for case, truth, matrices in (
        ("Class shares 80, 12, 2, 3, 3%; 2 vehicles", unequal, [TABLE_4] * 2),
        (
            "The third of 5 vehicles is broken",
            _road(10 * segments, rng),
            [TABLE_4, TABLE_4, BROKEN, TABLE_4, TABLE_4],
        ),
    ):
        votes = cast(truth, matrices, rng)
        labels, beliefs = adaptive(votes)
        named = f" (adaptive names {', '.join(beliefs.broken)})" if beliefs.broken else ""
        rows.append(
            Comparison(case + named, _wrong(labels_by("matrix", votes), truth), _wrong(labels, truth))
        )
    return rows

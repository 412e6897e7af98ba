"""The two things that labels change: a correction to the network, and the limits of a turn."""

from dataclasses import dataclass

import msgspec
import numpy as np
from scipy.optimize import minimize

from edge_infer.manoeuvres.network import softmax
from edge_infer.manoeuvres.shapes import CLASSES, Judge, starting_logits
from edge_infer.manoeuvres.turns import Limits
from roadpulse.arrays import Columns, Floats
from trainer.fitting.learner import Examples, Labels
from trainer.manoeuvres.examples import PLAIN_ONE_IN, PLAINLY_NONE

PENALTIES = (1e7, 1000.0, 100.0)  # on the correction's squares; the first allows none
LEAST_GAIN_SHARE, LEAST_GAIN_NATS = 0.12, 10.0
FAVOUR = 2.0  # for a manoeuvre's windows, as they share the chance that one finding stands for
OWN_PENALTY = 1.0  # a class of the user's own has nothing to undo
CHOICES = {"turn_deg": range(30, 90, 5), "u_turn_deg": range(110, 175, 5), "radius_m": range(12, 66, 4)}
LEAST_PUT_RIGHT = 2  # sweeps, for a limit to move


@dataclass(frozen=True, eq=False)
class _Problem(Columns):
    """Logistic regression on top of the starter's logits."""

    terms: Floats
    offsets: Floats
    targets: Floats  # a chance for each class, times the window's weight

    def misfit(self, correction: Floats) -> tuple[float, Floats]:
        chances = softmax(self.offsets + self.terms @ correction)
        errors = chances * self.targets.sum(axis=1, keepdims=True) - self.targets
        return float(-(self.targets * np.log(chances + 1e-300)).sum()), self.terms.T @ errors

    def solve(self, penalty: float) -> Floats:
        shape = self.terms.shape[1], self.targets.shape[1]
        scales = np.where(np.arange(shape[1]) < len(CLASSES), penalty, OWN_PENALTY) ** -0.5

        def cost(flat: Floats) -> tuple[float, Floats]:
            misfit, gradient = self.misfit(flat.reshape(shape) * scales)
            return misfit + float(flat @ flat) / 2, (gradient * scales).ravel() + flat

        best = minimize(cost, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-4})
        return np.asarray(best.x.reshape(shape) * scales)


def fit_correction(starter: Judge, windows: Examples, classes: list[str]) -> Floats:
    """Leaves the starter's classes alone unless a change clearly helps on labels that it has not seen."""
    outputs, terms = starter.evidence(windows.features)
    offsets = starting_logits(outputs, len(classes))
    chances = np.pad(softmax(offsets[:, : len(CLASSES)]), ((0, 0), (0, len(classes) - len(CLASSES))))
    targets = (windows.labels[:, None] == np.array(classes, dtype=object)) * FAVOUR
    targets[:, 0] /= FAVOUR
    targets[windows.augmented] = chances[windows.augmented]
    targets[(windows.labels == "none") & (chances[:, 0] > PLAINLY_NONE)] *= PLAIN_ONE_IN
    problem = _Problem(terms, offsets, targets)

    # Each half has every second manoeuvre, with the time that is nearest to it.
    ends_s = np.unique(windows.end_s[(windows.labels != "none") & ~windows.augmented])
    edges_s = (ends_s[1:] + ends_s[:-1]) / 2 if len(ends_s) > 1 else np.median(windows.end_s, keepdims=True)
    half = edges_s.searchsorted(windows.end_s) % 2 == 0
    halves = problem[half], problem[~half]
    misfits = [
        sum(tested.misfit(trained.solve(penalty))[0] for trained, tested in (halves, halves[::-1]))
        for penalty in PENALTIES
    ]
    best = int(np.argmin(misfits))
    helps = misfits[best] < (1 - LEAST_GAIN_SHARE) * misfits[0] - LEAST_GAIN_NATS
    return problem.solve(PENALTIES[best if helps else 0])


def adapt_limits(limits: Limits, sweeps: Floats, labels: Labels) -> Limits:
    """Moves each limit as little as gets the most sweeps right. With no turn labelled, none is moved."""

    def right(limits: Limits) -> int:
        return sum(
            limits.label(*sweep) == label for sweep, label in zip(sweeps.tolist(), labels, strict=True)
        )

    for name, values in CHOICES.items() if (labels != "none").any() else ():
        nearest_first = sorted(values, key=lambda value: abs(value - getattr(limits, name)))
        best = max((msgspec.structs.replace(limits, **{name: float(v)}) for v in nearest_first), key=right)
        limits = best if right(best) >= right(limits) + LEAST_PUT_RIGHT else limits
    return limits

"""The two things that labels change: a correction to the network, and the limits of a turn."""

import msgspec
import numpy as np
from scipy.optimize import minimize

from edge_infer.manoeuvres.network import softmax
from edge_infer.manoeuvres.shapes import CLASSES, Judge, starting_logits
from edge_infer.manoeuvres.turns import Limits
from roadpulse.arrays import Floats, Ints
from trainer.fitting.learner import Labels
from trainer.manoeuvres.examples import PLAIN_ONE_IN, PLAINLY_NONE

PENALTY = 100.0  # on the correction's squares: what keeps a few labels from undoing the starter
OWN_PENALTY = 1.0  # a class of the user's own has nothing to undo
CHOICES = {"turn_deg": range(30, 90, 5), "u_turn_deg": range(110, 175, 5), "radius_m": range(12, 66, 4)}
LEAST_GAIN = 2  # sweeps put right, for a limit to move


def fit_correction(starter: Judge, inputs: Floats, codes: Ints, classes: int) -> Floats:
    """Penalised logistic regression, added to the starter's logits."""
    outputs, terms = starter.evidence(inputs)
    offsets, truth = starting_logits(outputs, classes), np.eye(classes)[codes]
    plain = (codes == 0) & (softmax(offsets[:, : len(CLASSES)])[:, 0] > PLAINLY_NONE)
    counts = np.where(plain, PLAIN_ONE_IN, 1.0)
    penalties = np.where(np.arange(classes) < len(CLASSES), PENALTY, OWN_PENALTY)

    def cost(flat: Floats) -> tuple[float, Floats]:
        correction = flat.reshape(-1, classes)
        chances = softmax(offsets + terms @ correction)
        misfit = -counts @ np.log(chances[np.arange(len(codes)), codes] + 1e-300)
        gradient = terms.T @ (counts[:, None] * (chances - truth)) + penalties * correction
        return float(misfit + (penalties * correction**2).sum() / 2), gradient.ravel()

    start = np.zeros(terms.shape[1] * classes)
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": 150, "ftol": 1e-6})
    return np.asarray(best.x.reshape(-1, classes))


def adapt_limits(limits: Limits, sweeps: Floats, labels: Labels) -> Limits:
    """Moves each limit as little as gets the most sweeps right. With no turn labelled, none is moved."""

    def right(limits: Limits) -> int:
        return sum(
            limits.label(*sweep) == label for sweep, label in zip(sweeps.tolist(), labels, strict=True)
        )

    for name, values in CHOICES.items() if (labels != "none").any() else ():
        nearest_first = sorted(values, key=lambda value: abs(value - getattr(limits, name)))
        best = max((msgspec.structs.replace(limits, **{name: float(v)}) for v in nearest_first), key=right)
        limits = best if right(best) >= right(limits) + LEAST_GAIN else limits
    return limits

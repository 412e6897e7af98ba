"""Where the user's examples of a class are few, the starter lends simulated ones."""

from collections.abc import Callable

import numpy as np

from edge_infer.snippets.extractor import Settings
from edge_infer.starter import starter_model
from roadpulse.arrays import Bools
from roadpulse.findings import Kind
from roadpulse.labels import NOTHING
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels
from trainer.learners.svm import Arrays

GOOD = NOTHING["event"]
LENT_OF_A_CLASS, LENT_GOOD = 120, 600
FEW = {"event": 10, "surface": 200}  # real examples of a class; 200 cells are about 2 km
LEAST_AGREEMENT = 0.5  # the starter's F1 for a class on the user's own examples


def lendable(examples: Examples, classes: list[str]) -> Arrays:
    """What a starter's part holds for this purpose."""
    real = examples[~examples.augmented]
    good = real.labels == GOOD
    some = Examples.join([real[good].thinned(LENT_GOOD, 0), real[~good].thinned(LENT_OF_A_CLASS, 0)])
    return {
        "lent_features": (np.rint(some.features * 32) / 32).astype(np.float16),
        "lent_classes": np.array([classes.index(label) for label in some.labels], dtype=np.int8),
    }


def with_prior(
    examples: Examples, kind: Kind, settings: Settings, predict: Callable[[Part, Examples], Labels]
) -> Examples:
    """Only classes that the user has labelled, and means by them what the starter does, are added to.

    Good road is the exception: where hardly any is labelled, the starter's stands in as if it were real.
    """
    real = examples[~examples.augmented]
    scarce = [label for label in set(real.labels) - {GOOD} if np.sum(real.labels == label) < FEW[kind]]
    lacks_good = kind == "event" and np.sum(real.labels == GOOD) < FEW[kind]
    parts = [part for part in starter_model().parts if part.kind == kind and "lent_features" in part.arrays]
    part = next((part for part in parts if ("gyro" in part.channels) == settings.gyro), None)
    if (
        not (scarce or lacks_good)
        or not part
        or settings.user_features
        or settings.bandwidth_hz != part.bandwidth_hz
    ):
        return examples
    guesses = predict(part, real)
    agreed = [label for label in scarce if _f1(real.labels == label, guesses == label) >= LEAST_AGREEMENT]
    labels = np.array(part.classes, dtype=object)[part.arrays["lent_classes"]]
    nowhere, numbers = np.full(len(labels), np.nan), np.arange(len(labels))
    features = part.arrays["lent_features"].astype(float)
    lent = Examples(nowhere, nowhere, labels, features, (labels != GOOD) | (not lacks_good), numbers)
    # Simulated events need some simulated good road beside them, or the rough road between is theirs.
    good = (labels == GOOD) & (lacks_good | (bool(agreed) & (numbers < LENT_OF_A_CLASS)))
    return Examples.join([examples, lent[np.isin(labels, agreed) | good]])


def _f1(given: Bools, guessed: Bools) -> float:
    return float(2 * np.sum(given & guessed) / (given.sum() + guessed.sum()))

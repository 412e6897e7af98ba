"""Where the user's examples of an event are few, the starter lends simulated ones."""

from dataclasses import replace

import numpy as np

from edge_infer.events.choice import Chooser
from edge_infer.snippets.extractor import Settings
from edge_infer.starter import starter_model
from roadpulse.labels import NOTHING
from trainer.fitting.learner import Examples
from trainer.learners.svm import Arrays

LENT_OF_A_CLASS = 120
FEW = 40  # real examples of a class
LEAST_AGREEMENT = 0.5  # the starter's F1 for a class on the user's own examples


def lendable(examples: Examples, classes: list[str]) -> Arrays:
    """What a starter's part holds for this purpose."""
    some = examples[~examples.augmented].thinned(LENT_OF_A_CLASS, seed=0)
    return {
        "lent_features": (np.rint(some.features * 64) / 64).astype(np.float16),
        "lent_classes": np.array([classes.index(label) for label in some.labels], dtype=np.int8),
    }


def with_prior(examples: Examples, settings: Settings) -> Examples:
    """Only classes that the user has labelled, and means by them what the starter does, are added to."""
    good, real = NOTHING["event"], examples[~examples.augmented]
    if np.unique(real.labels, return_counts=True)[1].min() >= FEW and good in real.labels:
        return examples
    part = next(
        p for p in starter_model().parts if p.kind == "event" and ("gyro" in p.channels) == settings.gyro
    )
    features = part.arrays.get("lent_features")
    if features is None or settings.user_features or settings.bandwidth_hz != part.bandwidth_hz:
        return examples
    guesses = np.array(Chooser(part)(real.features)[0])
    wanted = [good] if np.sum(real.labels == good) < FEW else []
    for label in set(real.labels) - {good}:
        given, guessed = real.labels == label, guesses == label
        if given.sum() < FEW and 2 * np.sum(given & guessed) >= LEAST_AGREEMENT * (
            given.sum() + guessed.sum()
        ):
            wanted += [label, good]
    labels = np.array(part.classes, dtype=object)[part.arrays["lent_classes"]]
    nowhere = np.full(len(labels), np.nan)
    lent = Examples.of(nowhere, nowhere, labels, features.astype(float), augmented=True)
    return Examples.join([examples, replace(lent, groups=np.arange(len(lent)))[np.isin(labels, wanted)]])

"""From the SVM's decisions to an event's class, and the chance that it is right."""

import numpy as np

from edge_infer.svm import Svm
from roadpulse.arrays import Floats, Ints
from roadpulse.labels import NOTHING
from roadpulse.model import Part

CLEAR_MARGIN = 1.5  # over the other kinds of event; more adds no certainty


def best_events(decisions: Floats, classes: list[str]) -> tuple[Ints, Floats]:
    """The class that best beats the other events, and its margins over good road and over them."""
    good, (first, second) = classes.index(NOTHING["event"]), np.triu_indices(len(classes), 1)
    margins = np.full((len(decisions), len(classes), len(classes)), CLEAR_MARGIN)
    margins[:, first, second], margins[:, second, first] = decisions, -decisions
    over_good = margins[:, :, good].copy()
    margins[:, :, good], margins[:, good] = CLEAR_MARGIN, -np.inf
    over_others = margins.min(axis=2)
    rows, choices = np.arange(len(decisions)), over_others.argmax(axis=1)
    return choices, np.column_stack([over_good[rows, choices], over_others[rows, choices]])


def chance_right(margins: Floats, trust: Floats) -> Floats:
    """That something is there, times that it is of this class. `trust` has a slope and an offset for each."""
    return np.asarray(1 / (1 + np.exp(-margins * trust[:, 0] - trust[:, 1])).prod(axis=1))


class Chooser:
    def __init__(self, part: Part) -> None:
        self._part, self._svm = part, Svm(part.arrays)

    def __call__(self, features: Floats) -> tuple[list[str], Floats]:
        """Each row's label, which is `good` below the part's threshold, and the best event's chance."""
        classes, arrays = self._part.classes, self._part.arrays
        choices, margins = best_events(self._svm.decisions(features), classes)
        chances = chance_right(margins, arrays["trust"])
        choices[chances < arrays["threshold"]] = classes.index(NOTHING["event"])
        return [classes[choice] for choice in choices.tolist()], chances

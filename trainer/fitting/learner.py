"""What fitting asks of each method."""

import pkgutil
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from edge_infer.motion import Sensors
from roadpulse.arrays import Bools, Columns, Floats, Ints
from roadpulse.findings import Kind
from roadpulse.model import Part
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording

Labels = NDArray[np.object_]
LEARNERS: dict[tuple[str, Kind], str] = {
    ("paper", "surface"): "trainer.learners.paper:PaperLearner",
    ("paper", "event"): "trainer.learners.paper:PaperLearner",
    ("paper", "manoeuvre"): "trainer.manoeuvres:PaperManoeuvreLearner",
    ("default", "surface"): "trainer.learners.surfaces:SurfaceLearner",
    ("default", "event"): "trainer.learners.events:EventLearner",
    ("default", "manoeuvre"): "trainer.manoeuvres:ManoeuvreLearner",
}


@dataclass(frozen=True, eq=False)
class Examples(Columns):
    """Labelled windows."""

    start_s: Floats
    end_s: Floats
    labels: Labels
    features: Floats  # (n, the learner's names)
    augmented: Bools  # made from the window at these times: trained on, never scored
    groups: Ints  # stretches of road, which inner folds must keep whole; fitting fills this in

    @classmethod
    def of(
        cls, start_s: Floats, end_s: Floats, labels: Labels, features: Floats, augmented: bool = False
    ) -> "Examples":
        return cls(
            start_s, end_s, labels, features, np.full(len(labels), augmented), np.zeros(len(labels), int)
        )

    @classmethod
    def none(cls, feature_count: int) -> "Examples":
        return cls.of(np.empty(0), np.empty(0), np.empty(0, dtype=object), np.empty((0, feature_count)))

    def thinned(self, most: int, seed: int) -> "Examples":
        """At most so many of each class, drawn at random."""
        order = np.random.default_rng(seed).permutation(len(self))
        kept = [order[self.labels[order] == label][:most] for label in sorted(set(self.labels))]
        return self[np.sort(np.concatenate(kept))] if kept else self


class Learner(Protocol):
    """Made for one kind and for the least that the drives' sensors offer. It is sent to other processes.

    Scores come from running the trained part's own detector over road that it has not seen.
    """

    least_rate_hz: float  # on the class: slower drives are left out
    names: list[str]  # of the features

    def __init__(self, kind: Kind, options: Options, sensors: Sensors) -> None: ...

    def examples(self, recording: Recording) -> Examples:
        """Through the detector's own extractor. None that are unlabelled."""

    def train(self, examples: Examples) -> Part:
        """All selection and tuning happen in here. Raises TooFew if it cannot."""

    def predict(self, part: Part, examples: Examples) -> Labels:
        """Window by window: for the paper's protocol, and for feature tables."""


class TooFew(Exception):
    """The examples cannot train a classifier. The message says what is missing."""


def learner_class(preset: str, kind: Kind) -> type[Learner]:
    found: type[Learner] = pkgutil.resolve_name(LEARNERS[preset, kind])
    return found

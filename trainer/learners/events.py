"""Learns the default classifier for events."""

import numpy as np

from edge_infer.events import choose
from edge_infer.events.shocks import Shocks
from edge_infer.svm import Svm
from edge_infer.windows import Windows
from roadpulse.arrays import Floats
from roadpulse.labels import IGNORE, NOTHING, UNKNOWN, labels_at
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.recording import Recording
from trainer.learners.snippets import SnippetLearner, true_weights
from trainer.learners.svm import Fitted, Recipe, calibrated_odds, fit_held_out

GOOD = NOTHING["event"]
SLACK_S = 0.25  # a shock may lie so far outside its label
SETTLING_S = 0.6
MOST_OF_A_CLASS = 900
VARIANT_SHARE = 0.5


class EventLearner(SnippetLearner):
    extractor = Shocks
    window_m, overlap = 5.0, 0.3
    recipe = Recipe("rbf", penalty=1.0, feature_count=None, gamma=0.4, balance=0.5)
    variation = 1.5

    def label(self, windows: Windows, recording: Recording) -> Labels:
        """An event's strongest shock takes its label. Its other shocks are neither that nor good road."""
        time_s, size = (
            (windows.start_s + windows.end_s) / 2,
            windows.features[:, self.names.index("shake_range")],
        )
        labels = labels_at(recording.spans, "event", time_s)
        events = [
            span for span in recording.spans if span.kind == "event" and span.label not in (GOOD, IGNORE)
        ]
        strongest = {}
        for span in sorted(events, key=lambda span: span.start - span.end):
            edges_s = (span.start - SLACK_S, span.start, span.end, span.end + SLACK_S, span.end + SETTLING_S)
            before, first, last, after, settled = time_s.searchsorted(edges_s)
            labels[before:settled] = UNKNOWN
            rows = range(first, last) or [row for row in range(before, after) if row not in strongest]
            if rows:
                strongest[max(rows, key=size.__getitem__)] = span.label
        labels[list(strongest)] = list(strongest.values())
        return labels

    def train(self, examples: Examples) -> Part:
        fitted = fit_held_out(examples, self.chosen(examples, MOST_OF_A_CLASS), self._recipe)
        weights = true_weights(examples, fitted.truth, VARIANT_SHARE)
        arrays = fitted.arrays | {"odds": calibrated_odds(fitted.decisions, fitted.truth, weights)}
        threshold = _threshold(fitted, Svm(arrays).probabilities(fitted.decisions), weights)
        return self.part("events", fitted.classes, arrays | {"threshold": np.array(threshold)})

    def predict(self, part: Part, examples: Examples) -> Labels:
        svm = Svm(part.arrays)
        return np.array(part.classes, dtype=object)[
            choose(part, svm.probabilities(svm.decisions(examples.features)))
        ]


def _threshold(fitted: Fitted, chances: Floats, weights: Floats) -> float:
    """With calibrated chances, F1 is highest at a threshold of half that F1. It is steadier than a search."""
    something = np.array(fitted.classes) != GOOD
    chances = chances * something
    order = np.argsort(-chances.max(axis=1), kind="stable")
    right = np.cumsum((weights * (chances.argmax(axis=1) == fitted.truth))[order])
    return float((right / (np.cumsum(weights[order]) + weights[something[fitted.truth]].sum())).max())

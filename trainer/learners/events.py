"""Learns the default classifier for events."""

import re

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge_infer.events.choice import Chooser, best_events, chance_right
from edge_infer.events.shocks import Shocks
from edge_infer.windows import Windows
from roadpulse.arrays import Bools, Floats
from roadpulse.labels import IGNORE, NOTHING, UNKNOWN, labels_at
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels, TooFew
from trainer.fitting.recording import Recording
from trainer.learners.prior import with_prior
from trainer.learners.snippets import SnippetLearner, true_weights

GOOD = NOTHING["event"]
SLACK_S = 0.25  # a shock may lie so far outside its label
SETTLING_S = 0.6
PENALTIES = (0.35, 2.0)  # few labels are trusted less
EVENTS_PER_PENALTY = 300
VARIANT_SHARE = 0.25  # of the weight in calibration: tomorrow's car and holder will differ too
# A level over the road's own, and timing, change least from car to car. A band's share changes most.
EMPHASIS = {"_over_road$|^(duration|length|speed)$": 2.3, "_share$": 0.5}
ANCHORS = 2.0  # made-up cases at each margin, which steady the calibration when real ones are few


class EventLearner(SnippetLearner):
    extractor = Shocks
    window_m, overlap = 5.0, 0.3
    gamma = 0.6
    balance = 0.6
    variants = (6, 600)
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
        if not set(examples.labels) - {GOOD}:
            raise TooFew("no labelled event was felt as a shock. Check the labels' times")
        examples = with_prior(examples, "event", self._settings, self.predict)
        if GOOD not in examples.labels:
            raise TooFew(f"every shock would count as an event. Label some road as {GOOD}")
        events = np.sum(~examples.augmented & (examples.labels != GOOD))
        penalty = float(np.clip(events / EVENTS_PER_PENALTY, *PENALTIES))
        examples, fitted = self.fit(examples, penalty, self._emphasis(examples.features))
        choices, margins = best_events(fitted.decisions, fitted.classes)
        right, something = choices == fitted.truth, examples.labels != GOOD
        weights = true_weights(examples, fitted.truth, VARIANT_SHARE)
        trust = np.array(
            [_platt(margins[:, 0], something, weights), _platt(margins[:, 1], right, weights * something)]
        )
        threshold = _best_f1(chance_right(margins, trust), right, weights, weights @ something) / 2
        return self.part(
            "events", fitted.classes, fitted.arrays | {"trust": trust, "threshold": np.array(threshold)}
        )

    def _emphasis(self, features: Floats) -> Floats:
        """Our features share their units, so one that varies more counts more. The user's get the most."""
        own = len(self.names) - len(self._settings.user_features)
        factors = [
            next((by for pattern, by in EMPHASIS.items() if re.search(pattern, name)), 1.0)
            for name in self.names[:own]
        ]
        emphasis = np.array(factors) * np.sqrt(features[:, :own].std(axis=0) + 0.03)
        return np.append(emphasis, [emphasis.max()] * (len(self.names) - own))

    def predict(self, part: Part, examples: Examples) -> Labels:
        return np.array(Chooser(part)(examples.features)[0], dtype=object)


def _platt(margins: Floats, true: Bools, weights: Floats) -> tuple[float, float]:
    """The slope and the offset from a margin to log odds."""
    regression = LogisticRegression(solver="newton-cholesky").fit(
        np.append(margins, [1, -1])[:, None],
        np.append(true, [True, False]),
        10 * np.append(weights, [ANCHORS] * 2),  # against the penalty
    )
    return regression.coef_[0, 0], regression.intercept_[0]


def _best_f1(chances: Floats, right: Bools, weights: Floats, events: float) -> float:
    """Calibrated chances give the best F1 at a threshold of half that F1: steadier than a search."""
    order = np.argsort(-chances, kind="stable")
    return float((2 * np.cumsum((weights * right)[order]) / (np.cumsum(weights[order]) + events)).max())

"""Learns manoeuvres as Blind Motion did: each label is one example, and idle windows are drawn at random."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edge_infer.manoeuvres import paper
from edge_infer.manoeuvres.network import layer_arrays
from edge_infer.manoeuvres.ticks import Ticker
from edge_infer.motion import Sensors
from edge_infer.resample import Grid
from roadpulse.findings import Kind
from roadpulse.labels import IGNORE, Span, labels_at
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels, TooFew
from trainer.fitting.options import Options
from trainer.fitting.recording import Recording

HIDDEN = (16, 8, 4)
# Assumed, as the article is silent on them.
IDLE_EVERY_S = 1.0
SHIFTS_TICKS = ((-3, 0), (3, 0), (0, -3), (0, 3), (-3, 3), (3, -3))
PENALTY = 0.1
EPOCHS = 200
MOST_OF_A_CLASS = 6000
TRIES = 3  # so narrow a network often starts badly


class PaperManoeuvreLearner:
    least_rate_hz = 4.0
    names = paper.NAMES

    def __init__(self, kind: Kind, options: Options, sensors: Sensors) -> None:
        self._options = options

    def examples(self, recording: Recording) -> Examples:
        spans = [span for span in recording.spans if span.kind == "manoeuvre"]
        found = [Examples.none(len(self.names))]
        for stretch in recording.stretches:
            if stretch.gyro_radps is not None:
                ticks = Ticker(paper.TICK_S).feed(stretch, paper.signals(stretch))
                found += self._examples(ticks, spans) if len(ticks) > paper.LENGTHS_TICKS[0] else []
        return Examples.join(found)

    def _examples(self, ticks: Grid, spans: list[Span]) -> list[Examples]:
        rng, count = np.random.default_rng(self._options.seed), int(len(ticks) * paper.TICK_S / IDLE_EVERY_S)
        firsts = rng.integers(len(ticks), size=count)
        ends = np.minimum(firsts + rng.choice(paper.LENGTHS_TICKS, count), len(ticks))
        busy = np.append(0, np.cumsum(labels_at(spans, "manoeuvre", ticks.time_s) != "none"))
        idle = busy[firsts] == busy[ends]
        windows = [(first, end, "none", False) for first, end in zip(firsts[idle], ends[idle], strict=True)]
        for span in spans:
            first, end = ticks.time_s.searchsorted((span.start, span.end))
            if span.label not in ("none", IGNORE):
                windows += [
                    (first + a, end + b, span.label, bool(a or b)) for a, b in ((0, 0), *SHIFTS_TICKS)
                ]
        windows = [window for window in windows if 0 <= window[0] < window[1] - 10 and window[1] < len(ticks)]
        if not windows:
            return []
        firsts, ends, labels, augmented = (np.array(column) for column in zip(*windows, strict=True))
        inputs = paper.features(ticks, firsts, ends - firsts)
        times_s = ticks.time_s[firsts], ticks.time_s[ends]
        return [Examples(*times_s, labels.astype(object), inputs, augmented, np.zeros(len(labels), int))]

    def train(self, examples: Examples) -> Part:
        if "none" not in examples.labels or len(set(examples.labels)) < 2:
            raise TooFew("the paper's method needs some time labelled `none`, and some manoeuvres")
        examples = examples.thinned(self._options.thin or MOST_OF_A_CLASS, self._options.seed)
        mean, scale = examples.features.mean(axis=0), examples.features.std(axis=0) + 1e-6
        inputs = (examples.features - mean) / scale
        # Folds train on threads, where a filter that is put back afterwards would not hold.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")
        tries = [
            MLPClassifier(
                HIDDEN,
                alpha=PENALTY,
                learning_rate_init=0.004,
                max_iter=EPOCHS,
                tol=1e-3,
                random_state=seed,
            ).fit(inputs, examples.labels)
            for seed in range(self._options.seed, self._options.seed + TRIES)
        ]
        network = min(tries, key=lambda one: one.loss_)
        tests = {"test_inputs": examples.features[:4], "test_answers": network.predict_proba(inputs[:4])}
        weights, biases = network.coefs_, network.intercepts_
        if len(network.classes_) == 2:  # scikit-learn keeps only the second class's logit
            weights[-1], biases[-1] = np.pad(weights[-1], ((0, 0), (1, 0))), np.pad(biases[-1], (1, 0))
        return Part(
            kind="manoeuvre",
            method="paper_manoeuvres",
            origin="user",
            classes=network.classes_.tolist(),
            channels=["gyro"],
            bandwidth_hz=self.least_rate_hz / 2,
            arrays={"mean": mean, "scale": scale} | layer_arrays(weights, biases) | tests,
        )

    def predict(self, part: Part, examples: Examples) -> Labels:
        columns = paper.chances(part, examples.features).argmax(axis=1)
        return np.array([part.classes[column] for column in columns], dtype=object)

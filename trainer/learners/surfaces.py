"""Learns the default classifier for surfaces."""

from dataclasses import replace

import numpy as np

from edge_infer.surfaces import PAUSE_S, reach, smoothed
from edge_infer.surfaces.cells import Cells
from edge_infer.svm import Svm
from edge_infer.windows import Windows
from roadpulse.labels import labels_at
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.recording import Recording
from trainer.learners.snippets import SnippetLearner
from trainer.learners.svm import Recipe, calibrated_odds, fit_held_out

MOST_OF_A_CLASS = 900


class SurfaceLearner(SnippetLearner):
    extractor = Cells
    window_m, overlap = 50.0, 0.8
    recipe = Recipe("rbf", penalty=2.0, feature_count=None, gamma=0.4, balance=0.5)
    variation = 0.6

    def label(self, windows: Windows, recording: Recording) -> Labels:
        return labels_at(recording.spans, "surface", (windows.start_s + windows.end_s) / 2)

    def train(self, examples: Examples) -> Part:
        # Good roads are driven faster, and a classifier that saw the speed would learn just that.
        examples = replace(examples, features=examples.features * (np.array(self.names) != "speed"))
        fitted = fit_held_out(examples, self.chosen(examples, MOST_OF_A_CLASS), self._recipe)
        real = ~examples.augmented
        breaks = np.flatnonzero(np.abs(examples.start_s[real][1:] - examples.end_s[real][:-1]) > PAUSE_S) + 1
        runs = [smoothed(run, reach(self._settings)) for run in np.split(fitted.decisions[real], breaks)]
        odds = calibrated_odds(np.vstack(runs), fitted.truth[real])
        return self.part("surfaces", fitted.classes, fitted.arrays | {"odds": odds})

    def predict(self, part: Part, examples: Examples) -> Labels:
        svm = Svm(part.arrays)
        return np.array(part.classes, dtype=object)[
            svm.probabilities(svm.decisions(examples.features)).argmax(axis=1)
        ]

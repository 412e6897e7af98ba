"""Learns the default classifier for surfaces."""

from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from edge_infer.surfaces import PAUSE_S
from edge_infer.surfaces.cells import Cells
from edge_infer.surfaces.smoothing import Smoother
from edge_infer.svm import Svm
from edge_infer.windows import Windows
from roadpulse.arrays import Floats, Ints
from roadpulse.labels import labels_at
from roadpulse.model import Part
from trainer.fitting.learner import Examples, Labels
from trainer.fitting.recording import Recording
from trainer.learners.prior import with_prior
from trainer.learners.snippets import SnippetLearner, true_weights
from trainer.learners.svm import calibrated_odds

PENALTY = 2.0
VARIANT_SHARE = 0.3
TIE = (0.0, -0.7, 1.0)  # the smoother's evidence when two classes are as likely


class SurfaceLearner(SnippetLearner):
    extractor = Cells
    window_m, overlap = 50.0, 0.8
    gamma = 0.4
    balance = 0.7
    variants = (1, 60)
    variation = 0.6

    def label(self, windows: Windows, recording: Recording) -> Labels:
        return labels_at(recording.spans, "surface", (windows.start_s + windows.end_s) / 2)

    def train(self, examples: Examples) -> Part:
        examples = with_prior(examples, "surface", self._settings, self.predict)
        # Good roads are driven faster, and a classifier that saw the speed would learn just that.
        examples = replace(examples, features=examples.features * (np.array(self.names) != "speed"))
        examples, fitted = self.fit(examples, PENALTY)
        # The smoother wants likelihoods, so every class weighs the same.
        weights = true_weights(examples, fitted.truth, VARIANT_SHARE)
        weights *= weights.sum() / len(fitted.classes) / np.bincount(fitted.truth, weights)[fitted.truth]
        arrays = fitted.arrays | {"odds": calibrated_odds(fitted.decisions, fitted.truth, weights)}
        real = ~examples.augmented
        trust = self._trust(
            examples[real], Svm(arrays).probabilities(fitted.decisions[real]), fitted.truth[real]
        )
        return self.part("surfaces", fitted.classes, arrays | {"trust": trust})

    def _trust(self, cells: Examples, chances: Floats, truth: Ints) -> Floats:
        """From the smoother's evidence to the odds of being right, on road that the inner folds held out."""
        smoother = Smoother(self._settings)
        longest_s = np.maximum(PAUSE_S, cells.end_s - cells.start_s)[1:]
        pauses = np.flatnonzero(np.abs(cells.start_s[1:] - cells.end_s[:-1]) > longest_s) + 1
        # Cells that favour no class keep those on either side of a pause from hearing each other.
        rows = np.arange(len(cells)) + smoother.reach * pauses.searchsorted(np.arange(len(cells)), "right")
        spaced = np.ones((rows.max(initial=0) + 1, chances.shape[1]))
        spaced[rows] = chances
        choices, evidence = (values[rows] for values in smoother.judge(spaced, range(len(spaced))))
        # A tie, once right and once wrong, keeps a faultless result from claiming certainty.
        right = np.append(choices == truth, [True, False])
        regression = LogisticRegression(fit_intercept=False).fit(np.vstack([evidence, TIE, TIE]), right)
        return np.asarray(regression.coef_[0])

    def predict(self, part: Part, examples: Examples) -> Labels:
        svm = Svm(part.arrays)
        choices = svm.probabilities(svm.decisions(examples.features)).argmax(axis=1)
        return np.array([part.classes[choice] for choice in choices], dtype=object)

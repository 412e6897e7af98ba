"""One kind's classifiers: the final one, one for each fold, and the paper's protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from joblib import Parallel, delayed

from roadpulse.arrays import Bools
from roadpulse.labels import NOTHING
from roadpulse.model import Part
from trainer.batch import Progress
from trainer.fitting.folds import Folds, make_folds
from trainer.fitting.gather import Material
from trainer.fitting.learner import Examples, Learner, TooFew
from trainer.fitting.manova import ManovaSelector
from trainer.fitting.options import Options

PROTOCOL_MOST_OF_A_CLASS = 300
RANKED_FEATURES = 10


@dataclass(frozen=True, eq=False)
class Trained:
    material: Material
    examples: Examples
    folds: Folds
    part: Part
    fold_parts: list[list[Part]]  # none where a fold's training examples were too few
    paper_protocol_accuracy: float | None


def train(material: Material, options: Options, progress: Progress) -> Trained:
    """Raises TooFew if even all the examples together give no classifier."""
    if not material.examples:
        raise TooFew(
            "no labelled window could be measured. Check the labels' times, and that there is a speed"
        )
    folds = make_folds(material.tracks, material.examples, options.folds, options.seed)
    examples = replace(Examples.join(material.examples), groups=folds.stretches)
    part = material.learner.train(examples)
    fold_parts: list[list[Part]] = []
    for parts in _train_each(material.learner, examples, list(folds.trainable.T)):
        fold_parts.append(parts)
        progress(f"Cross-validating {material.kind}", len(fold_parts), folds.count)
    return Trained(material, examples, folds, part, fold_parts, _paper_protocol(material, examples, options))


def _train_each(learner: Learner, examples: Examples, choices: Sequence[Bools]) -> list[list[Part]]:
    def attempt(rows: Bools) -> list[Part]:
        try:
            return [learner.train(examples[rows])] if rows.any() else []
        except TooFew:
            return []

    # Threads are enough: the SVM's solver lets go of the interpreter.
    parts: list[list[Part]] = Parallel(n_jobs=-1, backend="threading")(
        delayed(attempt)(rows) for rows in choices
    )
    return parts


def _paper_protocol(material: Material, examples: Examples, options: Options) -> float | None:
    """Window accuracy in random folds over thinned classes. Neighbours leak, so it flatters."""
    real = examples[~examples.augmented]
    counts = np.unique(real.labels[real.labels != NOTHING.get(material.kind)], return_counts=True)[1]
    real = real.thinned(min(PROTOCOL_MOST_OF_A_CLASS, counts.max(initial=0)), options.seed)
    folds = np.random.default_rng(options.seed).permutation(len(real)) % options.folds
    tested = [folds == fold for fold in np.unique(folds)]
    right = [
        material.learner.predict(part, real[rows]) == real.labels[rows]
        for rows, parts in zip(
            tested, _train_each(material.learner, real, [~rows for rows in tested]), strict=True
        )
        for part in parts
    ]
    return float(np.concatenate(right).mean()) if right else None


def rank_features(trained: Trained) -> tuple[list[tuple[str, float]], Examples]:
    """MANOVA's order among the features that the classifier uses, and the examples with only those."""
    real, names = trained.examples[~trained.examples.augmented], trained.material.learner.names
    used = trained.part.arrays.get("columns", np.arange(len(names)))
    selector = ManovaSelector(RANKED_FEATURES).fit(real.features[:, used], real.labels)
    columns = used[selector.order_]
    ranking = [
        (names[column], float(value)) for column, value in zip(columns, selector.wilks_lambda_, strict=True)
    ]
    return ranking, replace(real, features=real.features[:, columns])

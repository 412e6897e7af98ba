"""One kind's classifiers: the final one, one for each fold, and the paper's protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from joblib import Parallel, delayed

from roadpulse.arrays import Bools, Ints
from roadpulse.labels import NOTHING
from roadpulse.model import Part
from trainer.batch import Progress
from trainer.fitting.cases import Case, placed
from trainer.fitting.folds import Folds, make_folds
from trainer.fitting.gather import Material, Source
from trainer.fitting.held_out import FoldParts, cases_from_windows
from trainer.fitting.learner import Examples, Learner, TooFew
from trainer.fitting.manova import ManovaSelector
from trainer.fitting.options import Options

PROTOCOL_MOST_OF_A_CLASS = 300
RANKED_FEATURES = 10


@dataclass(frozen=True, eq=False)
class Trained:
    part: Part
    folds: Folds
    fold_parts: FoldParts
    cases: list[pl.DataFrame | None]  # for each source; None if its drive must be read again for them
    paper_protocol_accuracy: float | None
    ranking: list[tuple[str, float]]
    ranked_examples: Examples


def train(material: Material, options: Options, progress: Progress) -> Trained:
    """Raises TooFew if even all the examples together give no classifier."""
    each = [source.examples for source in material.sources]
    if not any(each):
        raise TooFew(
            "no labelled window could be measured. Check the labels' times, and that there is a speed"
        )
    folds = make_folds([source.track for source in material.sources], each, options.folds, options.seed)
    examples = replace(Examples.join(each), groups=folds.stretches)
    outcomes = []
    for outcome in _train_each(
        material.learner, examples, [np.ones(len(examples), bool), *folds.trainable.T]
    ):
        outcomes.append(outcome)
        progress(f"Training and cross-validating {material.kind}", len(outcomes), folds.count + 1)
    if isinstance(part := outcomes[0], TooFew):
        raise part
    fold_parts = [[one] if isinstance(one, Part) else [] for one in outcomes[1:]]
    cases = [
        _cases(material, *pair, fold_parts) for pair in zip(material.sources, folds.of_tracks, strict=True)
    ]
    real = examples[~examples.augmented]
    protocol = _paper_protocol(material, real, options)
    return Trained(part, folds, fold_parts, cases, protocol, *_rank(part, real, material.learner.names))


def _train_each(learner: Learner, examples: Examples, choices: Sequence[Bools]) -> Iterator[Part | TooFew]:
    def attempt(rows: Bools) -> Part | TooFew:
        try:
            return learner.train(examples[rows]) if rows.any() else TooFew("there are no examples")
        except TooFew as reason:
            return reason

    # Threads are enough: the SVM's solver lets go of the interpreter.
    yield from Parallel(n_jobs=-1, backend="threading", return_as="generator")(map(delayed(attempt), choices))


def _cases(material: Material, source: Source, folds: Ints, parts: FoldParts) -> pl.DataFrame | None:
    if source.labels is not None:
        return None if source.windows is None else cases_from_windows(material, source, folds, parts)
    # Known only from a table: each window, as its fold's classifier labels it.
    real, tables = source.examples[~source.examples.augmented], []
    of_examples = folds[source.track.rows_at((real.start_s + real.end_s) / 2)]
    for fold, some_parts in enumerate(parts):
        some = real[of_examples == fold]
        guesses = material.learner.predict(some_parts[0], some) if some_parts and some else some.labels[:0]
        cases = list(map(Case, some.start_s, some.end_s, some.labels, guesses))
        tables.append(placed(cases, source.track).with_columns(fold=pl.lit(fold, pl.Int64)))
    return pl.concat(tables)


def _paper_protocol(material: Material, real: Examples, options: Options) -> float | None:
    """Window accuracy in random folds over thinned classes. Neighbours leak, so it flatters."""
    counts = np.unique(real.labels[real.labels != NOTHING.get(material.kind)], return_counts=True)[1]
    real = real.thinned(min(PROTOCOL_MOST_OF_A_CLASS, int(counts.max(initial=0))), options.seed)
    folds = np.random.default_rng(options.seed).permutation(len(real)) % options.folds
    tested = [folds == fold for fold in np.unique(folds)]
    right = [
        material.learner.predict(part, real[rows]) == real.labels[rows]
        for part, rows in zip(
            _train_each(material.learner, real, [~rows for rows in tested]), tested, strict=True
        )
        if isinstance(part, Part)
    ]
    return float(np.concatenate(right).mean()) if right else None


def _rank(part: Part, real: Examples, names: list[str]) -> tuple[list[tuple[str, float]], Examples]:
    """MANOVA's order among the features that the classifier uses, and the examples with only those."""
    used = part.arrays.get("columns", np.arange(len(names)))
    selector = ManovaSelector(RANKED_FEATURES).fit(real.features[:, used], real.labels)
    columns = used[selector.order_]
    ranking = [
        (names[column], float(value)) for column, value in zip(columns, selector.wilks_lambda_, strict=True)
    ]
    return ranking, replace(real, features=real.features[:, columns])

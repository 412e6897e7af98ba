"""Selection, scaling, aggregation and an SVM, fitted with scikit-learn and exported as plain arrays."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edge_infer.svm import PIECE_ROWS, Svm
from roadpulse.arrays import Bools, Floats, Ints
from trainer.fitting.learner import Examples, TooFew
from trainer.fitting.manova import ManovaSelector
from trainer.fitting.options import Kernel

INNER_FOLDS = 3
TEST_ROWS = 8
MOST_FOR_WHOLE_KERNEL = 5000  # examples: 200 MB
Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Recipe:
    kernel: Kernel
    penalty: float
    feature_count: int | None  # None takes all that vary
    aggregate: int | None = None
    gamma: float = 1.0  # over the number of dimensions
    class_weights: Floats | None = None  # on the penalty, in the order of the classes' names
    emphasis: Floats | None = None  # on each feature, once it is standardised


def fit_pipeline(features: Floats, classes: Ints, recipe: Recipe) -> Pipeline:
    if not np.ptp(features, axis=0).any():
        raise TooFew("no feature varies, so the sensor seems dead")
    selector = ManovaSelector(recipe.feature_count) if recipe.feature_count else VarianceThreshold()
    scaler = StandardScaler()
    steps = [("select", selector), ("scale", scaler)]
    points = Pipeline(steps).fit_transform(features, classes)
    if recipe.emphasis is not None:
        emphasis = recipe.emphasis[selector.get_support()]
        emphasis = emphasis / np.sqrt(np.mean(emphasis**2))
        scaler.scale_ /= emphasis
        points *= emphasis
    if recipe.aggregate:
        axes = min(recipe.aggregate, len(set(classes)) - 1, points.shape[1])
        steps.append(("aggregate", LinearDiscriminantAnalysis(n_components=axes)))
        points = steps[-1][1].fit_transform(points, classes)
    weights = None if recipe.class_weights is None else dict(enumerate(recipe.class_weights))
    gamma = recipe.gamma / points.shape[1]
    svc = SVC(kernel=recipe.kernel, degree=2, coef0=1, gamma=gamma, C=recipe.penalty, class_weight=weights)
    if recipe.kernel == "rbf" and len(points) <= MOST_FOR_WHOLE_KERNEL:
        # One product of matrices is several times quicker than the solver's own loop over pairs.
        # The solver keeps the kernel in single precision, so more would be wasted on it.
        svc.set_params(kernel=partial(_rbf, gamma=gamma, precision=np.float32)).fit(points, classes)
        svc.set_params(kernel=partial(_rbf, gamma=gamma, precision=np.float64))
        svc.support_vectors_ = points[svc.support_]
    else:
        svc.fit(points, classes)
    return Pipeline([*steps, ("svm", svc)])


def _rbf(points: Floats, others: Floats, gamma: float, precision: type[np.floating]) -> Floats:
    left = np.column_stack([2 * points, -np.vecdot(points, points), -np.ones(len(points))])
    right = np.column_stack([others, np.ones(len(others)), np.vecdot(others, others)])
    scaled, columns = (gamma * left).astype(precision), right.T.astype(precision)
    kernel = np.empty((len(points), len(others)))
    for first in range(0, len(points), PIECE_ROWS):
        exponents = scaled[first : first + PIECE_ROWS] @ columns
        kernel[first : first + PIECE_ROWS] = np.exp(exponents, out=exponents)
    return kernel


def export(pipeline: Pipeline, test_features: Floats) -> Arrays:
    """For `edge_infer.svm.Svm`. The self-test holds scikit-learn's own answers."""
    svc, columns = pipeline["svm"], pipeline["select"].get_support(indices=True)
    shift = pipeline[1:-1].transform(np.zeros((1, len(columns))))[0]
    class_count = len(svc.classes_)
    sign = -1 if class_count == 2 else 1  # scikit-learn turns a lone pair round
    owners = np.repeat(np.arange(class_count), svc.n_support_)
    pairs = list(combinations(range(class_count), 2))
    weights = sign * np.column_stack(
        [(owners == a) * svc.dual_coef_[b - 1] + (owners == b) * svc.dual_coef_[a] for a, b in pairs]
    )
    svc.decision_function_shape = "ovo"
    return {
        "columns": columns,
        "projection": pipeline[1:-1].transform(np.eye(len(columns))) - shift,
        "shift": shift,
        "intercepts": sign * svc.intercept_,
        **_kernel_arrays(svc, weights),
        "odds": _plain_odds(class_count),
        "test_features": test_features,
        "test_decisions": sign * pipeline.decision_function(test_features).reshape(-1, len(pairs)),
    }


def _kernel_arrays(svc: SVC, weights: Floats) -> Arrays:
    vectors = svc.support_vectors_
    if svc.kernel not in ("poly", "linear"):
        return {"vectors": vectors, "weights": weights, "gamma": np.array(svc.gamma)}
    if svc.kernel == "poly":
        sides = np.column_stack([svc.gamma * vectors, np.ones(len(vectors))])
        return {"form": np.stack([sides.T @ (sides * column[:, None]) for column in weights.T])}
    form = np.zeros((weights.shape[1], vectors.shape[1] + 1, vectors.shape[1] + 1))
    form[:, :-1, -1] = weights.T @ vectors
    return {"form": form}


def _plain_odds(class_count: int) -> Floats:
    """Before calibration, a class's log odds are the sum of its pairs' decisions."""
    won, lost = np.eye(class_count)[np.array(list(combinations(range(class_count), 2))).T]
    return np.vstack([won - lost, np.zeros(class_count)])


class Fitted(NamedTuple):
    classes: list[str]
    arrays: Arrays  # for `edge_infer.svm.Svm`, once calibrated
    truth: Ints  # of each example, as an index into the classes
    decisions: Floats  # for each example, from an inner fold that did not see its road


def fit_held_out(examples: Examples, chosen: Bools, recipe: Recipe) -> Fitted:
    """Learns from the chosen examples. Time grows with the square of their number, so choose few."""
    names, truth = np.unique(examples.labels, return_inverse=True)
    if len(names) < 2:
        raise TooFew(f"a classifier needs two classes, and the labels give {', '.join(names) or 'none'}")
    features = examples.features
    test_features = features[np.linspace(0, len(features) - 1, TEST_ROWS).astype(int)]

    def fit(rows: Bools) -> Arrays:
        return export(fit_pipeline(features[rows], truth[rows], recipe), test_features)

    arrays, decisions = fit(chosen), np.empty((len(truth), len(names) * (len(names) - 1) // 2))
    folds = np.unique(examples.groups, return_inverse=True)[1] % INNER_FOLDS
    for fold in np.unique(folds):
        rest = chosen & (folds != fold)
        # An inner fold that holds a whole class can only be judged by the final machine.
        inner = fit(rest) if np.bincount(truth[rest], minlength=len(names)).min() > 1 else arrays
        decisions[folds == fold] = Svm(inner).decisions(features[folds == fold])
    return Fitted(list(names), arrays, truth, decisions)


def fit_svm(examples: Examples, recipe: Recipe) -> tuple[list[str], Arrays]:
    """The classes and the arrays, from all the examples, with confidences calibrated on inner folds."""
    fitted = fit_held_out(examples, np.ones(len(examples), dtype=bool), recipe)
    return fitted.classes, fitted.arrays | {"odds": calibrated_odds(fitted.decisions, fitted.truth)}


def calibrated_odds(decisions: Floats, truth: Ints, weights: Floats | None = None) -> Floats:
    regression = LogisticRegression(solver="newton-cholesky").fit(decisions, truth, sample_weight=weights)
    odds = np.vstack([regression.coef_.T, regression.intercept_])
    return odds if odds.shape[1] > 1 else np.hstack([np.zeros_like(odds), odds])

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator
from statsmodels.multivariate.manova import MANOVA

from edge_infer.svm import Svm
from roadpulse.errors import RoadpulseError
from trainer.fitting.manova import ManovaSelector
from trainer.learners.svm import Recipe, export, fit_pipeline


def blobs(seed, class_count, rows=120):
    chance = np.random.default_rng(seed)
    classes = np.arange(rows) % class_count
    features = chance.normal(size=(rows, 7)) + 0.7 * chance.normal(size=(class_count, 7))[classes]
    return features @ chance.normal(size=(7, 7)) + 50, classes


def wilks_lambda(features, classes):
    design = np.eye(classes.max() + 1)[classes]
    contrasts = np.diff(np.eye(design.shape[1]), axis=0)
    test = MANOVA(features, design).mv_test([("classes", contrasts)])
    return test.results["classes"]["stat"].loc["Wilks' lambda", "Value"]


@pytest.mark.parametrize("seed", range(3))
def test_each_step_takes_the_feature_with_statsmodels_lowest_lambda(seed):
    features, classes = blobs(seed, 4)
    selector = ManovaSelector(4).fit(features, classes)
    for step in range(1, 4):
        chosen = selector.order_[:step].tolist()
        lambdas = {c: wilks_lambda(features[:, [*chosen, c]], classes) for c in range(7) if c not in chosen}
        assert selector.order_[step] == min(lambdas, key=lambdas.get)
        assert selector.wilks_lambda_[step] == pytest.approx(min(lambdas.values()))


def test_constant_and_repeated_features_are_never_chosen():
    features, classes = blobs(0, 3)
    selector = ManovaSelector(9).fit(
        np.column_stack([features[:, :2], 2 * features[:, :2], np.full(120, 0.1)]), classes
    )
    assert sorted(selector.order_ % 2) == [0, 1]
    assert 4 not in selector.order_


def test_the_selector_passes_scikit_learns_checks():
    results = check_estimator(ManovaSelector(2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


@given(
    seed=st.integers(0, 999),
    class_count=st.integers(2, 6),
    kernel=st.sampled_from(["poly", "rbf", "linear"]),
    aggregate=st.sampled_from([None, 2]),
)
def test_the_export_gives_scikit_learns_label_on_every_window(seed, class_count, kernel, aggregate):
    features, classes = blobs(seed, class_count, 500)
    pipeline = fit_pipeline(features[:120], classes[:120], Recipe(kernel, 1.0, 5, aggregate))
    svm = Svm(export(pipeline, features[:4]))
    svm.self_test()
    assert svm.votes(svm.decisions(features)).tolist() == pipeline.predict(features).tolist()


def test_the_self_test_catches_a_changed_array():
    features, classes = blobs(0, 3)
    arrays = export(fit_pipeline(features, classes, Recipe("poly", 1.0, 5)), features[:4])
    with pytest.raises(RoadpulseError, match="self-test"):
        Svm(arrays | {"intercepts": arrays["intercepts"] + 0.01}).self_test()

"""Feature selection by MANOVA."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from roadpulse.arrays import Bools

COLLINEAR = 1e-9  # a feature with less of its own variance left than this adds nothing


class ManovaSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Forward selection on Wilks' lambda, det(within) / det(total).

    After `fit`, `order_` holds the columns as they were chosen, and `wilks_lambda_` the lambda of each
    set so far. Time grows with rows times the square of the columns.
    """

    def __init__(self, count: int = 10) -> None:
        self.count = count

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, dtype=np.float64)
        spread = features.std(axis=0)
        varies = spread > COLLINEAR * np.abs(features).max(axis=0)
        scaled = (features - features.mean(axis=0)) * varies / np.where(varies, spread, 1.0)
        classes = np.unique(labels, return_inverse=True)[1]
        means = np.array([scaled[classes == index].mean(axis=0) for index in range(classes.max() + 1)])
        residuals = scaled - means[classes]
        total, within = scaled.T @ scaled / len(scaled), residuals.T @ residuals / len(scaled)
        order: list[int] = []
        ratios = []
        while len(order) < self.count and (usable := total.diagonal() > COLLINEAR).any():
            # With the chosen features swept out, a diagonal's ratio is the factor by which lambda would fall.
            ratio = np.where(usable, within.diagonal() / np.maximum(total.diagonal(), COLLINEAR), np.inf)
            best = int(ratio.argmin())
            order.append(best)
            ratios.append(max(ratio[best], 0.0))
            total = total - np.outer(total[best], total[best]) / total[best, best]
            within = within - np.outer(within[best], within[best]) / max(within[best, best], COLLINEAR**2)
        self.order_, self.wilks_lambda_ = np.array(order, dtype=int), np.cumprod(ratios)
        return self

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

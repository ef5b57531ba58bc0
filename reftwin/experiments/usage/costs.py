"""Does an untuned estimator follow ``class_weight`` as well as scikit-learn's usual choices do?

The sets, folds, estimators and peers are those of `defaults`, without the awkward sets. The class
weights make one class weigh five times the other in all, and then the other way round. They keep
the mean weight at 1. ``score`` is the mean of the two recalls, weighted five to one likewise, and
``unmoved`` is that of the same planes at the threshold 0.
"""

import warnings

import numpy as np
from sklearn.pipeline import Pipeline

import reftwin as rt

from ..runs import Row
from .defaults import FOLDS, FORMS, SEED, load, untuned

SHARES = [(5 / 6, 1 / 6), (1 / 6, 5 / 6)]

PEERS = ["scikit-learn"]
PIECES = [
    {"dataset": dataset, "method": method, "kernel": kernel}
    for dataset in rt.dataset_names("sixteen")
    for method, kernel in FORMS
]


def work(dataset: str, method: str, kernel: str) -> list[Row]:
    """Return the weighted recall, as a mean over the folds and over both favoured classes."""
    X, labels = load(dataset)
    y = np.unique(labels, return_inverse=True)[1]
    estimator = untuned(method, kernel)
    model = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    scores = []
    for train, test in rt.stratified_folds(y, FOLDS, SEED):
        rows = rt.fit_scaling(X[train])(X)
        for shares in SHARES:
            weights = len(train) * np.divide(shares, np.bincount(y[train]))
            model.set_params(class_weight=dict(enumerate(weights)))
            with warnings.catch_warnings(action="ignore", category=rt.DegenerateModelWarning):
                estimator.fit(rows[train], y[train])
            values = estimator.decision_function(rows[test])
            threshold = 0.0 if method == "peer" else model.model_.threshold
            right = (values + np.array([[0.0], [threshold]]) > 0) == y[test]
            scores.append(right @ np.divide(shares, np.bincount(y[test]))[y[test]])
    score, unmoved = np.mean(scores, axis=0).round(6).tolist()
    return [{"seed": SEED, "score": score, "unmoved": unmoved}]

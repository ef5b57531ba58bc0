"""How well does each estimator do with no number given, beside scikit-learn's usual choices?

Each of the sixteen sets, and each `awkward` one, is split into five stratified folds. The sixteen
are scaled to [-1, 1] on each training fold, and the awkward ones are left as they are. Of
``spambase``, the only set with more than 1,000 rows, a stratified fifth is used.

``linear`` is an estimator with no arguments, and its peer is logistic regression. ``gaussian`` is
one with ``sigma="scale"``, and its peer is ``SVC``. Both peers get standardised columns and
balanced class weights. ``defaults_0.1.0.csv`` has the scores of that version on the same folds.
"""

import warnings

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import reftwin as rt
from reftwin import estimators

from ...arrays import Array, Labels
from ..runs import Row
from . import awkward

FOLDS, SEED, MOST_ROWS = 5, 0, 1000
METHODS = ["peer", *estimators.__all__]
FORMS = [
    (method, kernel)
    for method in METHODS
    for kernel in ("linear", "gaussian")
    if (method, kernel) != ("RobustTWSVM", "gaussian")
]

PEERS = ["scikit-learn"]
PIECES = [
    {"dataset": dataset, "method": method, "kernel": kernel}
    for dataset in [*rt.dataset_names("sixteen"), *awkward.NAMES]
    for method, kernel in FORMS
]


def untuned(method: str, kernel: str) -> BaseEstimator:
    """Return one of our estimators with no number given, or its peer."""
    if method != "peer":
        return getattr(estimators, method)(**{} if kernel == "linear" else {"sigma": "scale"})
    peer = LogisticRegression(max_iter=1000) if kernel == "linear" else SVC()
    return make_pipeline(StandardScaler(), peer.set_params(class_weight="balanced"))


def load(dataset: str) -> tuple[Array, Labels]:
    """Return the rows and labels of a plain or an awkward set, or a fifth of a large one."""
    X, y = awkward.load_awkward(dataset) if dataset in awkward.NAMES else rt.load_dataset(dataset)
    if len(y) <= MOST_ROWS:
        return X, y
    kept = rt.stratified_folds(y, FOLDS, SEED)[0][1]
    return X[kept], y[kept]


def work(dataset: str, method: str, kernel: str) -> list[Row]:
    """Return the mean balanced accuracy, and the number of folds in which a plane collapsed."""
    spoilt = dataset in awkward.NAMES
    X, y = load(dataset)
    estimator = untuned(method, kernel)
    scores = []
    collapsed = 0
    for train, test in rt.stratified_folds(y, FOLDS, SEED):
        rows = X if spoilt else rt.fit_scaling(X[train])(X)
        with warnings.catch_warnings(action="ignore", category=rt.DegenerateModelWarning):
            estimator.fit(rows[train], y[train])
        scores.append(rt.balanced_accuracy(y[test], estimator.predict(rows[test])))
        collapsed += method != "peer" and bool(np.any(estimator.model_.collapsed))
    return [{"seed": SEED, "score": round(float(np.mean(scores)), 6), "collapsed": collapsed}]

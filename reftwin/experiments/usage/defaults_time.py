"""What does an untuned fit cost, beside the search or the fit that one would run in its place?

On 600 rows of ``magic``, and of scikit-learn's ``digits`` with its ten classes, the peer is a
five-fold ``GridSearchCV`` of 24 settings of a standardised ``SVC``. On ``normal`` it is one
logistic regression, with and without the ``StandardScaler`` that it needs on other people's data.
That set has 200,000 rows of 20 independent normal columns, which suit it best. A ratio is of the
median processor times.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import reftwin as rt

from ...arrays import Array, Labels
from ..runs import Row
from ..speed.timing import machine, race
from .defaults import FORMS, untuned

_ROUNDS = 3
_GRID = {"svc__C": 4.0 ** np.arange(-2, 4), "svc__gamma": 4.0 ** np.arange(-4, 0)}

JOBS = 1
PEERS = ["scikit-learn"]
PIECES = [{"dataset": "magic"}, {"dataset": "digits"}, {"dataset": "normal"}]

#: For each method and kernel, a call that fits it. The peer comes last.
_Fits = dict[tuple[str, str], Callable[[], object]]


def _beside_a_search(X: Array, y: Labels, forms: list[tuple[str, str]]) -> _Fits:
    kept = np.random.default_rng(0).choice(len(y), 600, replace=False)
    X, y = X[kept], y[kept]
    fits: _Fits = {form: partial(untuned(*form).fit, X, y) for form in forms}
    for name, kernel in ("linear", None), ("gaussian", rt.Gaussian()):
        fits["plane_per_class", name] = partial(rt.fit_multiclass_twin_socp, X, y, kernel=kernel)
    search = GridSearchCV(untuned("peer", "gaussian"), _GRID, cv=5)
    return fits | {("peer", "search"): partial(search.fit, X, y)}


def _beside_a_regression() -> _Fits:
    y = np.arange(200_000) % 2
    X = np.random.default_rng(0).normal(size=(len(y), 20)) + 0.3 * y[:, None]
    models = {name: untuned(name, "linear") for name in ("SOCPSVM", "TwinSOCPSVM")}
    models["unscaled peer"] = LogisticRegression(max_iter=1000)
    models["peer"] = untuned("peer", "linear")
    return {(name, "linear"): partial(model.fit, X, y) for name, model in models.items()}


def work(dataset: str) -> list[Row]:
    """Return each model's time, and that over its peer's."""
    ours = [form for form in FORMS if form[0] != "peer"]
    if dataset == "magic":
        fits = _beside_a_search(*rt.load_dataset("magic"), ours)
    elif dataset == "digits":
        twins = [form for form in ours if form[0] == "TwinSOCPSVM"]
        X, y = load_digits(return_X_y=True)
        fits = _beside_a_search(X, y, twins)
    else:
        fits = _beside_a_regression()
    calls = {"/".join(form): fit for form, fit in fits.items()}
    seconds = [float(np.median(timing.seconds)) for timing in race(calls, _ROUNDS).values()]
    return [
        {"method": method, "kernel": kernel, "seconds": round(time, 4)}
        | {"ratio": round(time / seconds[-1], 3), **machine()}
        for (method, kernel), time in zip(fits, seconds, strict=True)
    ]

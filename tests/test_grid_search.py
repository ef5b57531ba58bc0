"""The grid search against a plain loop of single fits."""

import time
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import make_dataclass
from functools import partial
from itertools import product
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from qp_reference import usual
from sklearn.metrics import balanced_accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import reftwin as rt
from reftwin import estimators
from reftwin.core.data import check_data
from reftwin.core.features import Features
from reftwin.core.low_rank import feature_map
from reftwin.selection import fold_scores
from reftwin.selection.plane_pairs import PlanePairs

X, y = (part[:90] for part in rt.load_dataset("heart"))
FOLDS = rt.stratified_folds(y, 2, seed=1)
SUBSCRIPTED = {
    "tbsvm": ("c", "ridge"),
    "robust_twsvm": ("c",),
    "socp_svm": ("eta",),
    "twin_socp": ("theta", "eta"),
    "pin_tsvm": ("nu", "c", "tau"),
}
RADII = np.linspace(0.0, 0.3, len(y))


def plain_loop(model, grid, tied=False, scale=True):
    """Return each setting, and its score and its two marks on each fold."""
    lists = [
        list(product(values, values))
        if name in SUBSCRIPTED.get(model, ()) and not tied and np.ndim(values[0]) == 0
        else values
        for name, values in grid.items()
    ]
    settings = [dict(zip(grid, values, strict=True)) for values in product(*lists)]
    fit = partial(usual, model) if grid else getattr(rt, f"fit_{model}")
    scores = np.full((len(settings), len(FOLDS)), np.nan)
    collapsed, one_sided = np.zeros((2, *scores.shape), dtype=bool)
    for (i, setting), (k, (train, test)) in product(enumerate(settings), enumerate(FOLDS)):
        Z, given = rt.fit_scaling(X[train])(X) if scale else X, dict(setting)
        if "sigma" in given:
            given["kernel"] = rt.Gaussian(given.pop("sigma"))
        if np.ndim(given.get("radius")):
            given["radius"] = given["radius"][train]
        with warnings.catch_warnings(action="ignore", category=rt.DegenerateModelWarning):
            try:
                fitted = fit(Z[train], y[train], **given)
            except rt.InfeasibleError:
                continue
        scores[i, k] = balanced_accuracy_score(y[test], fitted.predict(Z[test]))
        collapsed[i, k] = np.any(fitted.collapsed)
        one_sided[i, k] = len(set(fitted.predict(Z[train]))) == 1 and not collapsed[i, k]
    return settings, scores, collapsed, one_sided


@pytest.mark.parametrize(
    ("model", "grid", "options"),
    [
        ("svm", {"C": [4, 0.03, 0.5]}, {}),
        ("svm", {"C": [0.5, 8], "sigma": [1, 4]}, {}),
        ("svm", {"kernel": [None, rt.Polynomial(2)]}, {}),
        ("pin_svm", {"tau": [0.7, 0.0], "C": [0.1, 2], "sigma": [2]}, {}),
        ("pin_svm", {"C": [0.1, 2]}, {}),
        ("tbsvm", {"c": [0.1, 100], "ridge": [0.01, 4]}, {}),
        ("tbsvm", {"c": [0.1, 8], "ridge": [0.01, 4]}, {"tied": True, "scale": False}),
        ("tbsvm", {"sigma": [2], "c": [0.1, 4], "landmarks": [None, 12]}, {}),
        ("tbsvm", {"ridge": [0.1, 10]}, {}),
        ("tbsvm", {"c": [0.001, 0.1, 2], "ridge": [100], "sigma": [8]}, {}),
        ("robust_twsvm", {"c": [0.1, 1], "radius": [RADII]}, {}),
        ("socp_svm", {"eta": [0.2, 0.5, 0.95]}, {}),
        ("socp_svm", {"eta": [0.2, 0.95], "solver": ["cvxopt"]}, {}),
        ("socp_svm", {"sigma": [2], "eta": [(0.2, 0.7), (0.7, 0.2)]}, {}),
        ("twin_socp", {"theta": [0.01, 8], "eta": [0.2, 0.6, 0.99]}, {}),
        ("twin_socp", {"eta": [0.3, 0.8], "sigma": [1, 8], "theta": [0.1, 4]}, {}),
        ("twin_socp", {"eta": [(0.2, 0.7), (0.7, 0.2)], "solver": ["cvxopt"]}, {}),
        ("twin_socp", {"theta": [0.1, 30]}, {"scale": False}),
        ("pin_tsvm", {"nu": [1], "c": [1.1, 2.5, 90], "tau": [0.5]}, {}),
        ("pin_tsvm", {"nu": [0.5], "c": [1, 4], "tau": [-0.3, 0.2], "sigma": [2]}, {}),
        ("pin_tsvm", {"nu": [1], "c": [1.1, 2.5], "solver": ["cvxopt"]}, {}),
        ("pin_tsvm", {}, {}),
    ],
)
def test_equals_a_loop_of_single_fits(model, grid, options):
    settings, scores, collapsed, one_sided = plain_loop(model, grid, **options)
    with warnings.catch_warnings(action="ignore", category=rt.DegenerateModelWarning):
        result = rt.grid_search(model, X, y, grid=grid, folds=FOLDS, **options)
    np.testing.assert_allclose(result.scores.reshape(scores.shape), scores)
    assert (result.collapsed.reshape(scores.shape) == collapsed)[~np.isnan(scores)].all()
    assert (result.one_sided.reshape(scores.shape) == one_sided).all()
    means = scores.mean(axis=1).round(12)
    assert result.best_score == pytest.approx(np.nanmax(means))
    np.testing.assert_equal(result.best_params, settings[np.nanargmax(means)])  # the first


GRID = {"theta": [0.1, 8], "eta": [0.3, 0.6], "sigma": [1, 4]}


def test_the_winner_is_refitted_with_its_scaling():
    labels = np.where(y == y.max(), "ill", "well")
    result = rt.grid_search("twin_socp", pd.DataFrame(X), labels, grid=GRID, folds=3)
    best, Z = dict(result.best_params), rt.fit_scaling(X)(X)
    model = rt.fit_twin_socp(Z, labels, kernel=rt.Gaussian(best.pop("sigma")), **best)
    np.testing.assert_allclose(result.decision_function(X), model.decision_function(Z))
    assert (result.predict(X) == model.predict(Z)).all()


@pytest.mark.parametrize(
    "pool", [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(1, get_context("spawn"))]
)
def test_the_executor_changes_nothing(pool):
    grid = {"eta": [0.3, 0.999], "theta": [1, 8], "solver": ["numpy", "cvxopt"]}
    alone = rt.grid_search("twin_socp", X, y, grid=grid, folds=3)
    with pool() as executor:
        shared = rt.grid_search("twin_socp", X, y, grid=grid, folds=3, executor=executor)
    assert alone.collapsed.any()  # and no thread warned of it
    assert (alone.scores == shared.scores).all() and alone.best_params == shared.best_params


def spy(solve, asked):
    return lambda *a, **k: asked.append(a[3]) or solve(*a, **k)


def test_each_plane_is_solved_once(monkeypatch):
    asked, solve = [], fold_scores.sweep_plane
    monkeypatch.setattr(fold_scores, "sweep_plane", spy(solve, asked))
    grid = {"theta": [1, 2, 4], "eta": [0.2, 0.4]}
    result = rt.grid_search("twin_socp", X, y, grid=grid, folds=FOLDS[:1])
    assert result.scores.size == 36 and [*map(len, asked)] == [6, 6]


def test_a_setting_that_is_infeasible_on_all_rows_cannot_win():
    limit, (train, _) = rt.socp_svm_eta_limit(X, y), FOLDS[0]
    between = (limit + rt.socp_svm_eta_limit(X[train], y[train])) / 2
    assert between > limit
    options = {"folds": [(train, train)], "tied": True}
    with pytest.warns(UserWarning, match=f"{len(train)} rows are both trained and tested on"):
        result = rt.grid_search("socp_svm", X, y, grid={"eta": [between, 0.01]}, **options)
    assert result.scores[0] > result.scores[1] and result.best_params == {"eta": 0.01}
    with (
        pytest.raises(rt.InfeasibleError, match="No setting of the grid"),
        pytest.warns(match="overlap"),
    ):
        rt.grid_search("socp_svm", X, y, grid={"eta": between}, **options)


def test_only_a_long_search_shows_progress(monkeypatch, capsys):
    rt.grid_search("svm", X, y, grid={"C": 1}, folds=2)
    monkeypatch.setattr("reftwin.core.progress.PATIENCE", -1.0)
    rt.grid_search("svm", X, y, grid={"C": 1}, folds=2, progress=False)
    assert capsys.readouterr() == ("", "")
    rt.grid_search("svm", X, y, grid={"C": 1}, folds=2)
    assert "2 of 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("twin", {"grid": {}}, "model must be one of"),
        ("svm", {"grid": [1, 2]}, "dictionary"),
        ("svm", {"grid": {"c": [1]}}, "no parameter 'c'"),
        ("svm", {"grid": {"C": []}}, "empty"),
        ("svm", {"grid": {"C": [1, -1]}}, "C must be"),
        ("svm", {"grid": {"sigma": [1, 0]}}, "sigma must be"),
        ("svm", {"grid": {"sigma": 1, "kernel": None}}, "drop one"),
        ("svm", {"grid": {"sigma": 1, "max_gb": 1e-5}}, "max_gb"),
        ("svm", {"grid": {}, "folds": 80}, "fewer folds"),
        ("svm", {"grid": {}, "folds": [([0, 1], [500])]}, "row numbers"),
        ("svm", {"grid": {}, "folds": 2.5}, "whole number"),
        ("svm", {"grid": {}, "folds": []}, "folds is empty"),
        ("svm", {"grid": {}, "folds": [(range(80), [85])]}, "Fold 0 lacks a class"),
        ("pin_svm", {"grid": {"tau": [-0.5]}}, "tau must be"),
        ("twin_socp", {"grid": {"eta": [0.5, 1.0]}}, "eta must be"),
        ("twin_socp", {"grid": {"landmarks": [[0, 1]], "sigma": 1}}, "counts"),
        ("tbsvm", {"grid": {"c": range(1, 999), "ridge": range(1, 999)}}, "fewer values"),
        ("robust_twsvm", {"grid": {"radius": [[0.1, 0.2]]}}, "each of the 90 rows"),
        ("robust_twsvm", {"grid": {"sigma": 1}}, "linear only"),
        ("svm", {"grid": {"C": 1}, "folds": StratifiedKFold(3)}, r"splitter\.split"),
        ("svm", {"grid": {"C": 1}, "executor": 2}, "ProcessPoolExecutor"),
        ("svm", {"grid": {"C": 1}, "executor": ThreadPoolExecutor}, "instance"),
        ("svm", {"grid": {"C": 1}, "scoring": "f2"}, "scoring must"),
        ("svm", {"grid": {"sigma": "auto"}}, '"scale"'),
        ("svm", {"grid": {"solver": "smo"}}, "solver must"),
        ("svm", {"grid": {"eta_ratio": 0.5}}, "no parameter 'eta_ratio'"),
        ("socp_svm", {"grid": {"eta": 0.2, "eta_ratio": 0.5}}, "drop one"),
        ("pin_tsvm", {"grid": {"c_ratio": 0.5}}, "c_ratio must"),
        (SVC, {"grid": {}}, "an instance"),
        (SVC(), {"grid": {"c": 1}}, "no parameter 'c'"),
        (rt.fit_svm, {"grid": {"c": 1}}, "no parameter 'c'"),
    ],
)
def test_bad_input(model, options, message):
    with pytest.raises(ValueError, match=message):
        rt.grid_search(model, X, y, **options)


def test_dates_can_be_labels():
    dates = np.where(y == y[0], np.datetime64("2020", "ns"), np.datetime64("2021", "ns"))
    plain, dated = (rt.grid_search("svm", X, z, grid={"C": 1}, folds=3) for z in (y, dates))
    assert dated.best_score == pytest.approx(plain.best_score)
    dates[0] = np.datetime64("NaT")
    with pytest.raises(ValueError, match="missing label"):
        rt.fit_twin_socp(X, dates)


def test_a_solver_that_fails_is_placed(monkeypatch):
    monkeypatch.setattr("reftwin.planes.LARGEST_GAP", -1.0)
    with pytest.raises(RuntimeError, match=r"(?s)duality gap.*fold 0 .*sigma.*2"):
        rt.grid_search("svm", X, y, grid={"C": 1, "sigma": [2, 4]})


def f1(truth, predicted):
    return f1_score(truth, predicted, pos_label=2)


@pytest.mark.filterwarnings("ignore::reftwin.DegenerateModelWarning")
@pytest.mark.parametrize("scoring", ["balanced_accuracy", "accuracy", "roc_auc", f1])
@pytest.mark.parametrize(
    ("name", "estimator", "grid"),
    [
        ("svm", "SVM", {"C": [0.1, 4], "sigma": [None, "scale", 2]}),
        ("svm", "SVM", {}),
        ("tbsvm", "TBSVM", {"c": [0.1, (0.1, 100), 100], "ridge": [0.5]}),
        ("socp_svm", "SOCPSVM", {"eta": [0.2, 0.95]}),
        ("socp_svm", "SOCPSVM", {"eta_ratio": [0.3, (0.2, 0.8)], "sigma": [2, 4]}),
        ("twin_socp", "TwinSOCPSVM", {"eta_ratio": [0.3, (0.2, 0.8)], "theta": [(0.1, 9), 3]}),
        ("twin_socp", "TwinSOCPSVM", {"eta_ratio": [0.3, 0.9], "theta": [1], "sigma": [2]}),
        ("pin_tsvm", "PinTSVM", {"c_ratio": [1.2, (1.1, 2)], "nu": [1], "tau": [0, 0.5]}),
        ("pin_tsvm", "PinTSVM", {"c_ratio": [1.2, 2], "nu": [(0.3, 5)], "tau": [0.5]}),
    ],
)
def test_a_name_a_function_and_an_estimator_agree(name, estimator, grid, scoring):
    options = {"grid": grid, "folds": FOLDS, "tied": True, "scoring": scoring}
    named = rt.grid_search(name, X, y, **options)
    for model in getattr(rt, f"fit_{name}"), getattr(estimators, estimator)():
        result = rt.grid_search(model, X, y, **options)
        np.testing.assert_allclose(result.scores, named.scores)
        assert result.best_params == named.best_params
        np.testing.assert_allclose(result.decision_function(X), named.decision_function(X))


def test_free_ratios_are_every_pair():
    values = {"eta_ratio": [0.2, 0.8], "theta": [0.1, 30]}
    free = rt.grid_search("twin_socp", X, y, grid=values, folds=FOLDS)
    pairs = {name: list(product(v, v)) for name, v in values.items()}
    listed = rt.grid_search(estimators.TwinSOCPSVM(), X, y, grid=pairs, folds=FOLDS)
    np.testing.assert_allclose(free.scores.reshape(4, 4, 2), listed.scores)
    assert free.best_params == listed.best_params and [*free.axes][1] == "eta_ratio2"


@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc"])
def test_a_pipeline_scores_as_in_scikit_learn_and_stays_unfitted(scoring):
    pipeline, grid = Pipeline([("last", SVC())]), {"last": [SVC(), GaussianNB()]}
    ours = rt.grid_search(pipeline, X, y, grid=grid, folds=FOLDS, scale=False, scoring=scoring)
    theirs = GridSearchCV(pipeline, grid, cv=FOLDS, scoring=scoring).fit(X, y)
    np.testing.assert_allclose(ours.scores.mean(axis=1), theirs.cv_results_["mean_test_score"])
    assert not any(hasattr(step, "classes_") for step in [pipeline[0], *grid["last"]])


def test_an_estimator_can_have_many_classes():
    flowers, kinds = rt.load_dataset("iris")
    assert rt.grid_search(SVC(), flowers, kinds, grid={"sigma": [1, 2]}, folds=3).best_score > 0.9
    with pytest.raises(ValueError, match="3 classes"):
        rt.grid_search("svm", flowers, kinds, grid={})
    with pytest.raises(ValueError, match="roc_auc needs two classes"):
        rt.grid_search(SVC(), flowers, kinds, grid={}, scoring="roc_auc")


class InfeasibleError(ValueError):
    """As a file that cannot import the package defines it."""


@pytest.mark.parametrize("signal", [InfeasibleError, rt.InfeasibleError])
def test_a_function_signals_an_infeasible_setting(signal):
    def fit(X, y, **params):
        if params["C"] > 1:
            raise signal("too large")
        return rt.fit_svm(X, y, **params)

    result = rt.grid_search(fit, X, y, grid={"C": [2, 1], "sigma": 2}, folds=FOLDS)
    assert np.isnan(result.scores[0]).all() and result.best_params == {"C": 1, "sigma": 2}
    assert result.model.kernel == rt.Gaussian(2)


def test_a_callable_object_that_cannot_be_hashed_is_searched():
    fit = make_dataclass("Fit", [], namespace={"__call__": staticmethod(rt.fit_svm)})()
    assert rt.grid_search(fit, X, y, grid={"C": 2}, folds=2).best_score > 0.6


def test_a_function_keeps_its_own_sigma():
    result = rt.grid_search(lambda X, y, sigma: rt.fit_svm(X, y, C=sigma), X, y, grid={"sigma": 2})
    assert result.model.kernel is None


@pytest.mark.parametrize(("rows", "where"), [(45, "fold 0"), (90, "refit")])
def test_any_other_error_stops_the_search_and_names_the_setting(rows, where):
    def fit(X, y, C):
        if C == 0.1 and len(X) == rows:
            raise ValueError("a slip")
        return rt.fit_svm(X, y, C=C)

    with pytest.raises(ValueError, match=rf"(?s)a slip.*{where}.*'C': 0.1\}}"):
        rt.grid_search(fit, X, y, grid={"C": [0.1, 0.1]}, folds=FOLDS)


def test_an_error_cancels_the_tasks_that_wait():
    started = []

    def fit(X, y, k):
        started.append(k)
        time.sleep(0.02)
        raise KeyError(k)

    with ThreadPoolExecutor(1) as pool, pytest.raises(KeyError):
        rt.grid_search(fit, X, y, grid={"k": range(100)}, folds=2, executor=pool)
    assert len(started) < 200


def test_scores_that_differ_by_the_order_of_a_sum_tie():
    scores = iter([0.3, 0.1, 0.2, 0.2, 0.1, 0.3])
    result = rt.grid_search(
        rt.fit_svm, X, y, grid={"C": [1, 2]}, folds=3, scoring=lambda *_: next(scores)
    )
    means = result.scores.mean(axis=1)
    assert means[0] < means[1] and result.best_params == {"C": 1}


CLOUD = np.random.default_rng(0).normal(size=(20_300, 2))
SIDES, FAR = CLOUD.sum(axis=1) > 0, [(np.arange(300), np.arange(300, len(CLOUD)))]


@pytest.mark.parametrize("model", ["svm", rt.fit_svm, estimators.SVM()])
def test_a_refit_past_max_gb_is_refused_before_the_first_fold(model):
    grid = {"sigma": 2, "max_gb": 0.05}
    with pytest.raises(ValueError, match="max_gb") as caught:
        rt.grid_search(model, CLOUD, SIDES, grid=grid, folds=FAR, scoring=lambda *_: 1 / 0)
    assert not hasattr(caught.value, "__notes__")


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc"])
@pytest.mark.parametrize("kernel", [{}, {"sigma": 2, "landmarks": 8}])
def test_validation_rows_stay_within_max_gb(kernel, scoring):
    grid = {"theta": np.arange(1, 9), "eta": [0.2, 0.4, 0.6], "max_gb": 0.03} | kernel
    options = {"folds": FAR, "scoring": scoring, "tied": scoring == "roc_auc"}
    whole = rt.grid_search("twin_socp", CLOUD, SIDES, grid=grid | {"max_gb": 4}, **options)
    tracemalloc.start()
    result = rt.grid_search("twin_socp", CLOUD, SIDES, grid=grid, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.03e9
    np.testing.assert_allclose(result.scores, whole.scores)


@pytest.mark.parametrize("model", ["twin_socp", rt.fit_twin_socp, estimators.TwinSOCPSVM()])
def test_the_kernel_of_the_validation_rows_is_never_whole(model):
    grid = {"sigma": 0.1, "rank": 250, "theta": 1, "eta": 0.01, "max_gb": 0.035}
    tracemalloc.start()
    result = rt.grid_search(model, CLOUD, SIDES, grid=grid, folds=FAR)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (
        peak < 0.035e9 < 8 * len(CLOUD) * len(getattr(result.model, "model_", result.model).basis)
    )


def test_the_counts_of_many_blocks_add_up():
    options = {"grid": {"eta": [0.2, 0.6], "theta": 1}, "folds": FAR, "tied": True}
    named, plain = (
        rt.grid_search(m, CLOUD, SIDES, **options) for m in ("twin_socp", rt.fit_twin_socp)
    )
    np.testing.assert_allclose(named.scores, plain.scores)


def test_the_labels_of_many_pairs_stay_within_max_gb():
    grid = {"theta": np.arange(1, 31), "eta": np.arange(1, 16) / 30, "max_gb": 0.03}
    tracemalloc.start()
    result = rt.grid_search(
        "twin_socp", CLOUD[:900], SIDES[:900], grid=grid, folds=[(FAR[0][0], np.arange(300, 900))]
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.03e9 < 200 * result.scores.size  # a byte for each of 200 rows would not fit


def test_a_score_that_needs_all_rows_at_once_is_counted_in_max_gb():
    grid = {"C": np.arange(1, 200), "max_gb": 0.03}
    with pytest.raises(ValueError, match=r"199 settings need about 0\.09"):
        rt.grid_search("svm", CLOUD, SIDES, grid=grid, folds=FAR, scoring="roc_auc")


def test_a_rank_takes_one_factor_for_each_fold_and_width(monkeypatch):
    grid = {"sigma": [2, 4], "rank": [10], "theta": [0.1, 4], "eta": [0.1, 0.3]}
    plain = rt.grid_search(rt.fit_twin_socp, X, y, grid=grid, folds=FOLDS)
    made = []
    monkeypatch.setattr(
        "reftwin.fitting.representation.feature_map",
        lambda *a, **k: made.append(k) or feature_map(*a, **k),
    )
    result = rt.grid_search("twin_socp", X, y, grid=grid, folds=FOLDS, tied=True)
    assert len(made) == 2 * 2 + 1 and len(result.model.basis) == 10  # and one for the refit
    np.testing.assert_allclose(result.scores, plain.scores)


@pytest.mark.parametrize("model", ["tbsvm", rt.fit_tbsvm, estimators.TBSVM()])
def test_a_constant_plane_is_marked_and_only_a_winner_warns(model):
    hot = np.c_[rt.fit_scaling(X)(X), np.eye(3)[np.arange(len(X)) % 3]][:, [0, 3, -3, -2, -1]]
    past = 3 * max(rt.tbsvm_c_limit(hot, y, ridge=1.0))
    options = {"folds": FOLDS, "scale": False, "tied": True}
    result = rt.grid_search(model, hot, y, grid={"ridge": 1, "c": [0.01, past]}, **options)
    assert result.collapsed[0].tolist() == [[False] * 2, [True] * 2] and not result.one_sided.any()
    with pytest.warns(rt.DegenerateModelWarning, match="constant"):
        rt.grid_search(model, hot, y, grid={"c": past, "ridge": 1}, **options)


@pytest.mark.parametrize("model", ["svm", rt.fit_svm, SVC()])
def test_one_label_is_marked_and_only_a_winner_warns(model):
    result = rt.grid_search(model, X, y, grid={"sigma": 2, "C": [1e-4, 1]}, folds=FOLDS)
    assert result.one_sided[0].tolist() == [[True] * 2, [False] * 2]
    with pytest.warns(rt.DegenerateModelWarning, match="label") as caught:
        rt.grid_search(model, X, y, grid={"sigma": 2, "C": [1e-4, 2e-4]}, folds=FOLDS)
    assert len(caught) == 1


@pytest.mark.parametrize("model", ["svm", SVC(kernel="linear")])
def test_a_label_that_a_few_rows_miss_is_still_seen(model):
    rows, labels = np.arange(80.0)[:, None], np.arange(80) >= 77
    assert not rt.grid_search(model, rows, labels, grid={"C": 1e3}, folds=3).one_sided.any()


def test_a_plane_that_is_constant_only_on_the_sample_is_not_marked():
    rows = np.c_[np.arange(200.0), np.arange(200) == 1]  # the sample misses row 1
    planes = [[rt.Plane(w, 50.0, 1.0, w, 1.0, 1.0, 0.0)] for w in np.array([[0, 1.0], [-1.0, 0]])]
    sweep = PlanePairs(planes, "nearest", Features(check_data(rows, rows[:, 0] > 100)))
    assert not np.any(sweep.marks(rows, np.array(0), np.array(0)))
    assert sweep.marks(rows[2:], np.array(0), np.array(0))[1]


def test_a_functions_plane_that_is_constant_on_a_few_rows_is_not_marked():
    labels = np.arange(80) >= 77
    grid = {"c": 1, "ridge": 1}
    result = rt.grid_search(rt.fit_tbsvm, 1.0 * labels[:, None], labels, grid=grid, folds=3)
    assert not result.collapsed.any() and result.best_score == 1


@pytest.mark.parametrize(
    ("etas", "many"), [([0.02, 0.4], False), ([0.02, 0.2, 0.25, 0.3, 0.4], True)]
)
def test_pairs_with_one_label_are_marked_as_their_single_fits_are(etas, many):
    Z, z = rt.holdout(*rt.load_dataset("bupa"))[:2]
    grid, folds = {"theta": 4.0 ** np.arange(-3, 4), "eta": etas}, rt.stratified_folds(z, 2)[:1]
    result = rt.grid_search("twin_socp", Z, z, grid=grid, folds=folds, scale=False)
    pairs = {name: list(product(v, v)) for name, v in grid.items()}
    plain = rt.grid_search(rt.fit_twin_socp, Z, z, grid=pairs, folds=folds, scale=False)
    assert (result.one_sided.ravel() == plain.one_sided.ravel()).all()
    assert (result.collapsed.ravel() == plain.collapsed.ravel()).all()
    assert result.one_sided.any() and (result.one_sided.sum() >= 256) == many  # two code paths


def test_a_narrow_kernel_is_swept_as_cvxopt_solves_it():
    Z, z = rt.load_dataset("heart")
    grid = {"theta": 2.0 ** np.arange(-7, 8), "eta": [0.2, 0.4, 0.6, 0.8], "sigma": 1.0}
    options = {"folds": rt.stratified_folds(z, 10)[:1], "tied": True, "scoring": "roc_auc"}
    swept = rt.grid_search("twin_socp", Z, z, grid=grid, **options)
    ends = grid | {"theta": grid["theta"][::7], "solver": "cvxopt"}
    other = rt.grid_search("twin_socp", Z, z, grid=ends, **options)
    assert np.allclose(swept.scores[::7].ravel(), other.scores.ravel(), atol=0.01)


def test_two_collapsed_planes_tie_on_every_row():
    grid = {"eta": [0.3, 0.999], "theta": 1}
    result = rt.grid_search("twin_socp", X, y, grid=grid, folds=FOLDS, scoring="roc_auc")
    assert result.collapsed[1, 1].all() and (result.scores[1, 1] == 0.5).all()


def test_a_list_of_pairs_solves_each_plane_once(monkeypatch):
    asked, solve = [], fold_scores.sweep_plane
    monkeypatch.setattr(fold_scores, "sweep_plane", spy(solve, asked))
    rt.grid_search("twin_socp", X, y, grid={"eta": [(0.2, 0.3), (0.2, 0.4)]}, folds=FOLDS[:1])
    assert [*map(len, asked)] == [2, 1]

"""The many-class twin, against its primal, the binary model and closed forms."""

import pickle
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from cvxopt import matrix, solvers
from numpy.linalg import norm
from numpy.testing import assert_allclose, assert_array_equal
from qp_reference import degenerate, usual
from scipy.sparse import csr_matrix
from sklearn.metrics import get_scorer

import reftwin as rt

fit, limit = rt.fit_multiclass_twin_socp, rt.multiclass_twin_socp_eta_limit
collapsing = pytest.mark.filterwarnings("ignore::reftwin.DegenerateModelWarning")


def clouds(seed, sizes=(12, 9, 15, 7), n=4):
    rng = np.random.default_rng(seed)
    rows = [rng.normal(size=(m, n)) @ rng.normal(size=(n, n)) / n**0.5 for m in sizes]
    X = np.vstack([part + 2 * rng.normal(size=n) for part in rows])
    return X, np.repeat(range(len(sizes)), sizes)


def primal(X, y, k, theta, etas):
    """Hand plane k's problem to coneqp as it is written, and return (w, b) and the optimum."""
    H = np.c_[X, np.ones(len(X))]
    P = H[y == k].T @ H[y == k] + theta * np.eye(H.shape[1])
    G, h = [], []
    for j in sorted(set(y) - {k}):
        rows = H[y == j]
        spread = np.sqrt(etas[j] / (1 - etas[j]) / len(rows)) * (rows - rows.mean(axis=0))
        G.append(np.vstack([rows.mean(axis=0), spread]))
        h.append(np.r_[-1.0, np.zeros(len(rows))])
    problem = map(matrix, [P, np.zeros(len(P)), np.vstack(G), np.concatenate(h)])
    dims = {"l": 0, "q": list(map(len, h)), "s": []}
    result = solvers.coneqp(*problem, dims, options={"show_progress": False, "reltol": 1e-8})
    return np.ravel(result["x"]), result["primal objective"]


@pytest.mark.parametrize("kernel", [None, rt.Gaussian(3.0)])
@pytest.mark.parametrize("solver", ["numpy", "cvxopt"])
@pytest.mark.parametrize("seed", range(2))
def test_each_plane_solves_its_primal(seed, solver, kernel):
    X, y = clouds(seed)
    theta, eta = [0.1, 1.0, 0.5, 2.0], [0.1, 0.3, 0.2, 0.4]
    model = fit(X, y, theta=theta, eta=eta, kernel=kernel, solver=solver)
    rows = X if kernel is None else kernel(X, X)
    v, values = zip(*(primal(rows, y, k, theta[k], eta) for k in range(4)), strict=True)
    assert model.gap < 1e-6
    assert_allclose(np.c_[model.w, model.b], v, atol=1e-3)
    assert_allclose([model.primal_value, model.dual_value], [values, values], rtol=1e-6)

    w, b = model.w, model.b
    lengths = norm(w, axis=1) if kernel is None else np.sqrt(np.diag(w @ rows @ w.T))
    assert_allclose(model.decision_function(X), -np.abs(rows @ w.T + b) / lengths)
    assert_array_equal(model.predict(X), (np.abs(rows @ w.T + b) / lengths).argmin(axis=1))


def test_a_table_of_rates_has_a_row_for_each_plane():
    X, y = clouds(2)
    eta = np.random.default_rng(0).uniform(0.05, 0.3, (4, 4))
    expected = [primal(X, y, k, 1.0, eta[k])[1] for k in range(4)]
    assert_allclose(fit(X, y, theta=1.0, eta=eta).primal_value, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "kernel"), [("heart", None), ("wdbc", None), ("heart", rt.Gaussian(64.0))]
)
def test_two_classes_give_the_binary_model(name, kernel):
    X, y = rt.load_dataset(name)
    shared = {"kernel": kernel, "landmarks": kernel and 20}
    assert_allclose(
        limit(X, y, theta=(2.0, 0.5), **shared),
        rt.twin_socp_eta_limit(X, y, theta=(0.5, 2.0), **shared),
        rtol=1e-6,
    )
    for eta in (0.2, 0.4), None:
        many = usual("multiclass_twin_socp", X, y, theta=(2.0, 0.5), eta=eta, **shared)
        two = usual("twin_socp", X, y, theta=(0.5, 2.0), eta=eta and eta[::-1], **shared)
        assert_allclose(many.surfaces(X)[:, ::-1] * [1, -1], two.surfaces(X), atol=1e-3)
        assert_array_equal(many.predict(X), two.predict(X))


def test_two_classes_have_the_usual_numbers_of_the_binary_model():
    X, y = clouds(0, sizes=(30, 6))
    many, two = usual("multiclass_twin_socp", X, y), usual("twin_socp", X, y)
    assert_allclose(many.primal_value[::-1], two.primal_value, rtol=1e-6)


def test_the_limit_has_its_closed_form():
    # Two discs of variance 1 at (±3, 2). Their hull reaches the origin at κ = 2, either alone
    # only at κ = √13.
    disc = np.sqrt(2) * np.r_[np.eye(2), -np.eye(2)]
    X, y = np.vstack([disc, disc + np.array([3, 2]), disc + np.array([-3, 2])]), np.arange(12) // 4
    assert_allclose(limit(X, y)[0], rt.eta_of(2.0), rtol=1e-6)
    assert_allclose(fit(X, y, theta=1.0, eta=0.5).dual[0], [0, 1], atol=1e-4)


@pytest.mark.parametrize("name", ["iris", "wine"])
@degenerate
def test_a_plane_collapses_at_the_limit_that_the_warning_gives(name):
    X, y = rt.load_dataset(name)
    limits = limit(X, y, theta=1.0)
    assert not fit(X, y, theta=1.0, eta=0.9999 * limits[:, None]).collapsed.any()
    eta = limits[:, None] * [[0.5], [1.0001], [0.5]]
    with pytest.warns(rt.CollapsedPlaneWarning, match="class 1 has collapsed") as caught:
        model = fit(X, y, theta=1.0, eta=eta)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert_allclose(float(re.search(r"below (.*)\.", str(caught[0].message))[1]), limits[1], 1e-5)
    assert not model.w[1].any() and model.b[1] == -1 and model.gap < 1e-6
    assert np.isfinite(model.decision_function(X)).all() and set(model.predict(X)) == {0, 2}


def test_a_class_between_two_others_needs_a_kernel():
    X, y = np.c_[[-5.0, -4.0, -0.5, 0.5, 4.0, 5.0]], np.repeat(["left", "middle", "right"], 2)
    with pytest.warns(rt.CollapsedPlaneWarning, match="'middle'.* limit of eta is 0"):
        assert fit(X, y).collapsed.tolist() == [False, True, False]
    assert_array_equal(fit(X, y, kernel=rt.Gaussian(2.0)).predict(X), y)


def test_with_every_plane_collapsed_the_first_class_is_predicted():
    with pytest.warns(rt.CollapsedPlaneWarning):
        model = fit(np.zeros((6, 2)), list("bbaacc"))
    assert model.collapsed.all() and model.predict([[1.0, 2.0]]).tolist() == ["a"]


@pytest.mark.parametrize("name", ["iris", "wine", "glass", "vehicle"])
def test_an_untuned_fit_is_useful_on_raw_data(name):
    X, y, X_test, y_test = rt.holdout(*rt.load_dataset(name), scale=False)
    model = fit(X, y)
    assert model.gap < 1e-6
    assert rt.balanced_accuracy(y_test, model.predict(X_test)) > 2 / len(model.classes)


@pytest.mark.parametrize("seed", range(12))
def test_awkward_data_are_certified_and_collapse_only_past_the_limit(seed):
    rng = np.random.default_rng(seed)
    X, y = clouds(seed, sizes=rng.integers(1, 9, rng.integers(2, 5)), n=rng.choice([1, 2, 5, 40]))
    X = np.c_[X * 10.0 ** rng.integers(-2, 4, X.shape[1]), np.full(len(X), 7.0)]
    X, y = np.r_[X, X[:3]], np.r_[y, y[:3]]
    shared = {"theta": 2.0 ** rng.integers(-7, 8), "kernel": [None, rt.Gaussian(X.std())][seed % 2]}
    eta = rng.uniform(0.1, 0.9)
    with warnings.catch_warnings(record=True, action="always") as caught:
        model = fit(X, y, eta=eta, **shared)
    spread = np.ptp(model.surfaces(X), axis=0)  # with the last column, w need not be 0
    planes_named = [each for each in caught if str(each.message).startswith("The plane")]
    assert model.gap < 1e-6 and len(planes_named) == (spread < 1e-4).sum()
    assert_array_equal(spread < 1e-5, eta >= limit(X, y, **shared))


def test_any_container_and_labels_give_one_model_and_stay_unchanged():
    X, y = clouds(0)
    X = np.round(4 * X)
    X.flags.writeable = y.flags.writeable = False
    expected, text = fit(X, y, theta=1.0, eta=0.1), np.array(list("abcd"))
    for rows in [X.astype(np.int8), X.tolist(), pd.DataFrame(X), np.asfortranarray(X)]:
        model = pickle.loads(pickle.dumps(fit(rows, pd.Series(text[y]), theta=1.0, eta=0.1)))
        assert_array_equal(model.w, expected.w)
        assert model.predict(rows).tolist() == text[expected.predict(X)].tolist()
    assert expected.decision_function(X[:0]).shape == (0, 4)
    with pytest.raises(ValueError, match="2 features, but the training data had 4"):
        expected.predict(X[:, :2])


X, y = clouds(0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": X * np.nan}, "NaN in row 0"),
        ({"X": csr_matrix(X)}, "sparse"),
        ({"X": X[:0], "y": y[:0]}, "0 classes"),
        ({"y": y[1:]}, "differ in length"),
        ({"y": 0 * y}, "only one class"),
        ({"y": [None, *y[1:]]}, "missing label"),
        ({"y": X[:, 0]}, "43 classes in 43 rows"),
        ({"theta": 0}, "theta must be"),
        ({"theta": (1, 2)}, "one for each of the 4 classes"),
        ({"eta": [0.5, 0.5, 0.5, 1.0]}, "eta must be .* between 0 and 1"),
        ({"eta": "0.5"}, "eta must be"),
        ({"solver": "mosek"}, "solver must be 'numpy' or 'cvxopt'"),
        ({"landmarks": 5}, "pass a kernel"),
        ({"kernel": lambda X, Z: -X @ Z.T}, "not positive semidefinite"),
        ({"max_gb": 1e-9}, "max_gb=1e-09"),
        ({"max_gb": 1e-4, "kernel": lambda X, Z: pytest.fail("evaluated")}, "43 x 43"),
    ],
)
def test_bad_input_is_refused_by_name(change, cause):
    with pytest.raises(ValueError, match=cause):
        fit(**{"X": X, "y": y, "theta": 1.0, "eta": 0.1} | change)


def test_classes_of_one_row_each_never_collapse():
    assert limit(np.eye(3), [0, 1, 2]).tolist() == [1, 1, 1]


@pytest.mark.parametrize("seed", [6, 13, 40])
def test_a_plane_collapses_just_past_its_limit_in_columns_of_any_units(seed):
    """These need the multipliers to meet the dual's equality better than CVXOPT makes them."""
    rng = np.random.default_rng(seed)
    X, y = clouds(seed, sizes=rng.integers(1, 30, rng.integers(3, 5)), n=rng.choice([1, 2, 5, 20]))
    X, theta = X * 10.0 ** rng.integers(-3, 5, X.shape[1]), 2.0 ** rng.integers(-7, 8)
    with pytest.warns(rt.CollapsedPlaneWarning):
        model = fit(X, y, theta=theta, eta=1.0001 * limit(X, y, theta=theta)[:, None])
    assert model.collapsed.all()


@pytest.mark.parametrize("seed", range(8))
@collapsing
def test_classes_of_a_few_rows_collapse_at_their_limit_and_no_sooner(seed):
    rng = np.random.default_rng(seed)
    X, y = clouds(seed, sizes=[1, *rng.integers(1, 6, 5)], n=5)
    limits = limit(X, y, theta=1.0)
    inside = (limits > 0) & (limits < 0.999)
    assert inside.any()
    for share in 0.9999, 1.0001:
        eta = np.where(inside, share * limits, 0.5)[:, None]
        model = fit(X, y, theta=1.0, eta=eta, solver="cvxopt")
        assert (model.collapsed[inside] == (share > 1)).all()


@pytest.mark.parametrize("solver", ["numpy", "cvxopt"])
@collapsing
def test_two_classes_that_are_one_point_collapse(solver):
    X, y = np.c_[[0.0, 0.0, 2.0, 3.0, -1.0, -1.5]], [0, 1, 2, 2, 3, 3]
    model = fit(X, y, theta=1.0, eta=0.1, solver=solver)
    assert model.collapsed.tolist() == [True, True, False, False] and model.gap < 1e-6
    assert limit(X, y, theta=1.0)[:2].tolist() == [0, 0]


def test_a_hull_that_stays_just_above_the_tolerance_has_no_limit():
    X = np.array([[0, 0], [0, 0], [0, 1], [1, 1], [0, 1], [1.5, 1]]) * [1, 5.25e-9]
    y = [0, 0, 1, 1, 2, 2]
    with warnings.catch_warnings(action="ignore", category=rt.DegenerateModelWarning):
        assert not fit(X, y, theta=1.0, eta=0.9).collapsed[0]
    assert limit(X, y, theta=1.0)[0] > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_tiny_objective_keeps_its_gap(seed):
    X, y = clouds(seed, sizes=(4, 5, 2, 2), n=40)
    many, by_conelp = (
        fit(X, y, theta=2.0**-13, eta=0.01, kernel=rt.Polynomial(2), solver=solver)
        for solver in ("numpy", "cvxopt")
    )
    assert many.primal_value.max() < 1e-9 and max(many.gap, by_conelp.gap) < 1e-6


@pytest.mark.parametrize("name", ["iris", "wine", "glass"])
@pytest.mark.parametrize("kernel", [None, rt.Gaussian()])
def test_an_untuned_fit_of_usual_data_needs_no_cone_program(name, kernel, monkeypatch):
    monkeypatch.setattr("cvxopt.solvers.conelp", lambda *_, **__: pytest.fail("called"))
    assert fit(*rt.load_dataset(name), kernel=kernel).gap < 1e-8


@pytest.mark.parametrize("scoring", ["roc_auc", get_scorer("roc_auc")])
def test_a_score_of_ranks_sees_two_classes_as_the_binary_model_does(scoring):
    search = {"grid": {"theta": [1.0], "eta": [0.1, 0.3]}, "folds": 3, "scoring": scoring}
    many, two = (
        rt.grid_search(function, *rt.load_dataset("heart"), **search).scores
        for function in (fit, rt.fit_twin_socp)
    )
    assert_allclose(many, two, atol=1e-3)

"""A whole weight is that many copies of its row, in every model and on both routes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import reftwin as rt
from reftwin.models import MODELS

RNG = np.random.default_rng(0)
y = np.arange(60) % 3 == 0
X = RNG.normal(size=(60, 3)) / 2 + 0.7 * y[:, None]
NEW = RNG.normal(size=(30, 3)) / 2
COPIES = RNG.integers(0, 4, 60)

NUMBERS = {
    "svm": {"C": 0.5},
    "pin_svm": {"C": 0.5, "tau": 0.3},
    "tbsvm": {"c": (0.3, 0.6), "ridge": (2.0, 0.5)},
    "lstsvm": {"c": (0.3, 0.6), "ridge": (2.0, 0.5)},
    "robust_twsvm": {"c": (0.3, 0.6), "radius": 0.05},
    "socp_svm": {"eta": (0.2, 0.3)},
    "twin_socp": {"theta": (2.0, 0.5), "eta": (0.2, 0.3)},
    "multiclass_twin_socp": {"theta": 1.0, "eta": 0.2},
    "pin_tsvm": {"nu": 0.5, "c": (1.5, 0.4), "tau": 0.2},
}
FORMS = {
    "linear": {},
    "kernel": {"kernel": rt.Gaussian(1.0)},
    "rank": {"kernel": rt.Polynomial(2), "rank": 20},  # its own rank is 10, whatever the pivots
}
CASES = [
    (name, solver, form)
    for name, formulation in MODELS.items()
    for solver in formulation.solvers
    for form in FORMS
    if form == "linear" or name != "robust_twsvm"
]
each_model = pytest.mark.parametrize("name", MODELS)


def fit(name, X, y, **keywords):
    return MODELS[name].function(X, y, **NUMBERS[name] | keywords)


def repeated(*arrays):
    return [np.repeat(array, COPIES, axis=0) for array in arrays]


def assert_same(one, other):
    assert np.allclose(one.primal_value, other.primal_value, rtol=1e-5)
    assert np.allclose(one.surfaces(NEW), other.surfaces(NEW), atol=1e-3)
    assert np.allclose(one.decision_function(NEW), other.decision_function(NEW), atol=1e-3)


@pytest.mark.parametrize(("name", "solver", "form"), CASES)
def test_whole_weights_are_repeated_rows(name, solver, form):
    options = FORMS[form] | ({} if name == "lstsvm" else {"solver": solver})
    model = fit(name, X, y, sample_weight=COPIES, **options)
    assert_same(model, fit(name, *repeated(X, y), **options))
    assert model.gap < 1e-6 and model.chosen == {}


@pytest.mark.parametrize("name", [name for name in MODELS if MODELS[name].sweep])
def test_a_search_with_weights_scores_as_single_fits_do(name):
    *_, (last, value) = NUMBERS[name].items()
    fixed = {key: [number] for key, number in NUMBERS[name].items()}
    values = [np.multiply(value, factor).tolist() for factor in (0.6, 0.7, 0.8, 0.9, 1.0)]
    grid = fixed | {last: values, "sigma": [1.0], "sample_weight": [COPIES / 2]}
    search = {"grid": grid, "folds": 2, "scoring": "roc_auc", "tied": True}
    swept = rt.grid_search(name, X, y, **search)
    assert np.allclose(swept.scores, rt.grid_search(MODELS[name].function, X, y, **search).scores)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("pin_svm", {"tau": 1.0}),
        ("tbsvm", {"c": 50.0}),
        ("robust_twsvm", {"c": 50.0}),
        ("twin_socp", {"eta": 0.9}),
        ("pin_tsvm", {"c": 50.0}),
    ],
)
def test_a_plane_collapses_as_it_does_on_repeated_rows(name, numbers):
    near = X - 0.6 * y[:, None]
    with pytest.warns(rt.CollapsedPlaneWarning) as weighed:
        model = fit(name, near, y, sample_weight=COPIES, **numbers)
    with pytest.warns(rt.CollapsedPlaneWarning) as copied:
        assert_same(model, fit(name, *repeated(near, y), **numbers))
    assert str(weighed[0].message)[:75] == str(copied[0].message)[:75] and model.gap < 1e-6


def test_balanced_classes_with_one_mean_collapse():
    with pytest.warns(rt.CollapsedPlaneWarning, match="for every C"):
        rows = [[-1.0], [0.0], [1.0], [-2.0], [-1.0], [0.5], [1.0], [1.5], [0.0], [0.0]]
        rt.fit_svm(rows, [0] * 3 + [1] * 7, C=1.0, class_weight="balanced")


def test_fractional_weights_give_the_svm_of_libsvm():
    weights = RNG.uniform(0.01, 3, 60)
    ours = rt.fit_svm(X, y, C=2.0, sample_weight=weights, class_weight={True: 3.0})
    theirs = SVC(kernel="linear", C=2.0, class_weight={True: 3.0}, tol=1e-9).fit(X, y, weights)
    assert np.allclose(ours.decision_function(NEW), theirs.decision_function(NEW), atol=1e-4)


@each_model
def test_a_class_weight_is_a_weight_on_each_of_its_rows(name):
    balanced = COPIES * COPIES.sum() / 2 / np.where(y, COPIES[y].sum(), COPIES[~y].sum())
    numbers = {"c": 1.0} if name == "pin_tsvm" else {}
    model = fit(name, X, y, sample_weight=COPIES, class_weight="balanced", **numbers)
    assert_same(model, fit(name, X, y, sample_weight=balanced, **numbers))


@each_model
def test_weights_over_six_orders_of_magnitude_are_certified(name):
    weights = 10 ** np.random.default_rng(1).uniform(-4, 2, 60)
    weights[y] *= weights[~y].sum() / weights[y].sum() / 2
    assert fit(name, X, y, sample_weight=weights).gap < 1e-6


def test_a_row_of_weight_zero_takes_its_radius_and_its_landmark_with_it():
    kept = COPIES > 0
    radii = np.linspace(0, 0.1, 60)
    model = fit("robust_twsvm", X, y, radius=radii, sample_weight=1 * kept)
    assert_same(model, fit("robust_twsvm", X[kept], y[kept], radius=radii[kept]))
    marks = {"kernel": rt.Gaussian(1.0), "landmarks": np.arange(20)}
    model = fit("tbsvm", X, y, sample_weight=1 * kept, **marks)
    assert np.array_equal(model.basis, X[:20][kept[:20]])
    with pytest.raises(ValueError, match="Every landmark has the weight 0"):
        fit("tbsvm", X, y, sample_weight=np.arange(60) >= 20, **marks)


def test_chosen_landmarks_have_the_callers_row_numbers_when_rows_are_dropped():
    model = rt.fit_lstsvm(X, y, kernel=rt.Gaussian(), landmarks=15, sample_weight=COPIES)
    assert np.array_equal(model.scaling(X)[model.chosen["landmarks"]], model.basis)


def test_a_bad_entry_keeps_its_row_number_when_rows_are_dropped():
    bad = X.copy()
    bad[59, 1] = np.nan
    with pytest.raises(ValueError, match="NaN in row 59, column 1"):
        fit("socp_svm", bad, y, sample_weight=np.arange(60) > 9)


@pytest.mark.parametrize("rows", [60, 3000])
def test_weighted_moments_are_numpys_in_any_chunks(rows):
    rng = np.random.default_rng(rows)
    Z, labels, weights = rng.normal(size=(rows, 40)) + 9, np.arange(rows) % 2, rng.random(rows)
    weights[:10:2] = 0.0  # the first chunk has none of class 0
    total = sum(
        rt.class_moments(Z[part], labels[part], sample_weight=weights[part], class_weight={0: 2})
        for part in (slice(10), slice(10, None))
    )
    found, own = total.moments[0], labels == 0
    assert found.count == pytest.approx(2 * weights[own].sum())
    assert np.allclose(found.mean, np.average(Z[own], axis=0, weights=weights[own]))
    assert np.allclose(found.S @ found.S.T, np.cov(Z[own].T, aweights=weights[own], ddof=0))


@each_model
@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sample_weight": np.r_[1, -1, np.ones(58)]}, "sample_weight is -1 in row 1"),
        ({"sample_weight": np.r_[np.nan, np.ones(59)]}, "sample_weight is nan in row 0"),
        ({"sample_weight": np.r_[np.inf, np.ones(59)]}, "sample_weight is inf in row 0"),
        ({"sample_weight": pd.array([None] + [1] * 59, dtype="Int64")}, "sample_weight"),
        ({"sample_weight": np.ma.masked_equal(COPIES, 3)}, "sample_weight is nan"),
        ({"sample_weight": ["heavy"] * 60}, "must hold numbers"),
        ({"sample_weight": np.ones(59)}, "one weight for each of the 60 rows"),
        ({"sample_weight": 1 * y}, "Every weight in the class False is zero"),
        ({"class_weight": {True: 0}}, "Every weight in the class True is zero"),
        ({"class_weight": {True: -1}}, r"class_weight\[True\] must be .* at least 0"),
        ({"class_weight": {True: 1e300}}, "give each class a weight from 1e-30 to 1e"),
        ({"class_weight": {"yes": 2}}, "the label 'yes': use those of y"),
        ({"class_weight": [1, 2]}, '"balanced" or a dictionary'),
    ],
)
def test_bad_weights_are_refused_with_the_remedy(name, keywords, message):
    with pytest.raises(ValueError, match=message):
        fit(name, X, y, **keywords)

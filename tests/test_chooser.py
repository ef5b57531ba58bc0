"""An untuned fit is useful on awkward data, says what it chose, and depends on no unit or order."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.svm import SVC

import reftwin as rt
from reftwin.core.data import check_data
from reftwin.fitting import chooser
from reftwin.models import MODELS

FORMS = [
    (name, kernel)
    for name in MODELS
    for kernel in (None, rt.Gaussian())
    if kernel is None or name != "robust_twsvm"
]
each_form = pytest.mark.parametrize(("name", "kernel"), FORMS)
TWINS = ["tbsvm", "lstsvm", "twin_socp"]
MAIN = [*TWINS, "svm", "socp_svm", "pin_tsvm"]


def fit(name, X, y, **keywords):
    return MODELS[name].function(X, y, **keywords)


def score(name, X, y, **keywords):
    X, y, Z, z = rt.holdout(X, y, scale=False)
    return rt.balanced_accuracy(z, fit(name, X, y, **keywords).predict(Z))


def blobs(seed, rows=48):
    """Return overlapping, unequal classes with a discrete column, and so with repeated entries."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 3 == 0
    X = rng.normal(size=(rows, 3)) ** 3 + 2 * y[:, None]
    X[:, 0] = X[:, 0].round()
    return X, y, rng


@each_form
def test_no_unit_origin_or_order_matters(name, kernel):
    X, y, rng = blobs(FORMS.index((name, kernel)))
    units, origins = 10.0 ** rng.integers(-9, 10, 3), rng.normal(size=3) * 1000
    order = rng.permutation(len(y))
    model = fit(name, X, y, kernel=kernel)
    other = fit(name, ((X + origins) * units)[order], y[order], kernel=kernel)
    scores = other.decision_function((X + origins) * units)
    assert np.allclose(scores, model.decision_function(X), atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [{}, {"kernel": rt.Gaussian(), "rank": 20}, {"kernel": rt.Gaussian(), "landmarks": 20}],
)
def test_nor_do_they_where_rows_are_sampled(options):
    X, y, rng = blobs(0, rows=6000)
    order = rng.permutation(len(y))
    model = rt.fit_twin_socp(X, y, **options)
    other = rt.fit_twin_socp((7 * X + 100)[order], y[order], **options)
    assert np.allclose(other.decision_function(7 * X + 100), model.decision_function(X), atol=1e-4)


@each_form
def test_what_was_chosen_gives_the_same_model_and_is_printed(name, kernel):
    X, y, _ = blobs(1)
    model = fit(name, X, y, kernel=kernel)
    again = fit(name, model.scaling(X), y, **model.chosen)
    assert again.chosen == {} and again.scaling is None
    assert np.allclose(again.w, model.w, atol=1e-6) and np.allclose(again.b, model.b, atol=1e-6)
    assert all(f"{key}=" in repr(model) for key in model.chosen) and "scaling: (x" in repr(model)


def test_the_same_input_gives_the_same_bits():
    X, y, _ = blobs(2)
    assert np.array_equal(rt.fit_tbsvm(X, y).w, rt.fit_tbsvm(X, y).w)


@pytest.mark.parametrize("name", MAIN)
def test_weights_are_copies_in_the_choice_too(name):
    X, y, rng = blobs(3)
    copies = rng.integers(0, 4, len(y))
    model = fit(name, X, y, kernel=rt.Gaussian(), sample_weight=copies)
    other = fit(name, X.repeat(copies, axis=0), y.repeat(copies), kernel=rt.Gaussian())
    assert np.allclose(model.decision_function(X), other.decision_function(X), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "given", "scaled", "chosen"),
    [
        ("svm", {"C": 1.0}, False, ""),
        ("socp_svm", {"eta": 0.1}, False, ""),
        ("svm", {}, True, "C class_weight"),
        ("svm", {"class_weight": {True: 2.0}}, True, "C"),  # which evens the sizes out
        ("svm", {"class_weight": {True: 4.0}}, True, "C class_weight threshold"),
        ("svm", {"C": 1.0, "kernel": rt.Gaussian()}, False, "kernel"),
        ("socp_svm", {"eta": 0.1, "kernel": rt.Gaussian()}, True, "kernel"),
        ("pin_svm", {"tau": 0.1}, True, "C class_weight"),
        ("twin_socp", {"eta": 0.1}, True, "theta"),
        ("twin_socp", {"theta": 1.0}, False, "eta"),
        ("twin_socp", {"kernel": rt.Gaussian(3.0)}, False, "theta eta"),
        ("twin_socp", {"kernel": rt.Polynomial(3), "rank": 9}, True, "theta eta"),
        ("twin_socp", {"kernel": lambda X, Z: X @ Z.T}, False, "theta eta"),
        ("robust_twsvm", {"radius": np.linspace(0, 0.1, 48)}, False, "c"),
        ("pin_tsvm", {"c": 3.0}, False, "tau nu"),
        ("pin_tsvm", {"tau": -0.9}, True, "nu c"),
    ],
)
def test_only_what_is_left_out_is_chosen(name, given, scaled, chosen):
    X, y, _ = blobs(4)
    model = fit(name, X, y, **given)
    assert (model.scaling is not None, list(model.chosen)) == (scaled, chosen.split())


def test_with_every_number_given_nothing_is_validated(monkeypatch):
    monkeypatch.setattr(chooser, "range_scaling", None)
    X, y, _ = blobs(4)
    assert rt.fit_twin_socp(X, y, theta=1.0, eta=0.1, kernel=rt.Gaussian(2.0)).chosen == {}
    with pytest.raises(TypeError):
        rt.fit_twin_socp(X, y, theta=1.0)


def test_a_search_by_name_takes_the_first_candidate_and_an_empty_one_is_untuned():
    X, y, _ = blobs(5)
    search = {"folds": 2, "scale": False}
    model = rt.grid_search("svm", X, y, grid={"sigma": 2.0}, **search)
    explicit = {"sigma": 2.0, "C": 1.0, "class_weight": "balanced"}
    assert np.allclose(model.scores, rt.grid_search("svm", X, y, grid=explicit, **search).scores)
    assert model.model.chosen == {"C": 1.0, "class_weight": "balanced"}
    untuned = rt.grid_search("tbsvm", X, y, grid={}, **search).model
    assert untuned.scaling is not None and np.array_equal(untuned.w, rt.fit_tbsvm(X, y).w)


def test_the_first_candidate_stays_unless_another_leads_by_a_standard_error():
    """Ten rows a class. One more right is a lead of 0.05 ± 0.047; with two for one, ± 0.085."""
    data = check_data(np.zeros((20, 1)), np.arange(20) < 10)
    correct = np.ones((3, 20), dtype=bool)
    correct[0, :2] = False
    correct[1, 2] = False  # wins two rows and loses one
    correct[2, 0] = False  # wins one
    assert chooser._ranking(correct[:2], data).tolist() == [0, 1]
    assert chooser._ranking(correct, data).tolist() == [2, 0, 1]


def test_with_too_few_rows_for_folds_the_first_candidate_serves():
    model = rt.fit_svm([[0], [10], [30], [40]], [0, 0, 1, 1])
    assert model.chosen["C"] == 1.0 and model.scaling([[0], [40]]).tolist() == [[-1], [1]]


def test_a_candidate_that_collapses_on_all_rows_gives_way_to_the_next():
    X, y = [[-3.0], [0.0], [3.0], [0.4], [0.6]], [1, 1, 1, 0, 0]
    with pytest.warns(rt.CollapsedPlaneWarning):
        rt.fit_pin_tsvm(X, y, nu=1.0, c=np.multiply(2, rt.pin_tsvm_c_min(X, y)), tau=0.5)
    assert not rt.fit_pin_tsvm(X, y).collapsed.any()


def test_if_no_candidate_is_of_use_the_fit_says_why():
    X, y = [[-1], [1], [-2], [2]], [0, 0, 1, 1]
    with pytest.warns(rt.CollapsedPlaneWarning, match="means coincide") as caught:
        rt.fit_twin_socp(X, y)
    assert len(caught) == 2
    with pytest.raises(rt.InfeasibleError, match="same mean"):
        rt.fit_socp_svm(X, y)


def test_a_column_that_varies_by_rounding_alone_is_not_magnified():
    X, y, _ = blobs(6)
    model = rt.fit_svm(np.c_[X, np.where(y, 0.3, 0.1 + 0.2)], y)
    assert model.scaling.half_range[-1] == 0


def test_a_kernel_that_is_too_large_gets_a_rank_unless_every_number_is_given():
    X, y, _ = blobs(7, rows=3000)
    model = rt.fit_twin_socp(X, y, kernel=rt.Gaussian(), max_gb=0.02)
    assert model.chosen["rank"] == 100 and rt.balanced_accuracy(y, model.predict(X)) > 0.8
    with pytest.raises(ValueError, match="max_gb"):
        rt.fit_twin_socp(X, y, theta=1.0, eta=0.3, kernel=rt.Gaussian(1.0), max_gb=0.02)
    with pytest.raises(ValueError, match="max_gb"):
        rt.fit_twin_socp(X, y, kernel=rt.Gaussian(), max_gb=1e-4)


def test_the_width_is_that_of_svc_wherever_a_kernel_is_taken():
    X, y, _ = blobs(8)
    sigma = pytest.approx((2 * SVC().fit(X, y)._gamma) ** -0.5)
    assert rt.fit_svm(X, y, C=1.0, kernel=rt.Gaussian()).kernel.sigma == sigma
    assert rt.svm_c_path(X, y, C_max=0.1, kernel=rt.Gaussian()).kernel.sigma == sigma
    assert rt.fit_feature_map(X, kernel=rt.Gaussian(), rank=3).kernel.sigma == sigma
    with pytest.raises(ValueError, match="has no width"):
        rt.Gaussian()(X, X)


@pytest.mark.parametrize("name", TWINS)
def test_crossed_planes(name):
    rng = np.random.default_rng(0)
    t, side = rng.uniform(-0.5, 1, 200), np.repeat([1, -1], 100)
    assert score(name, np.c_[t, side * t] + 0.03 * rng.normal(size=(200, 2)), side) > 0.9


@pytest.mark.parametrize("name", MAIN)
def test_far_more_centred_columns_than_rows(name):
    y = np.arange(80) % 3 == 0
    X = np.random.default_rng(0).normal(size=(80, 2000)) + np.outer(y, np.arange(2000) < 150)
    assert score(name, X - X.mean(axis=0), y) > 0.85


@pytest.mark.parametrize("name", MAIN)
@pytest.mark.parametrize("kernel", [None, rt.Gaussian()])
def test_a_column_of_years_and_one_of_time_stamps(name, kernel):
    X, y = rt.load_dataset("heart")
    rng = np.random.default_rng(0)
    dated = np.c_[X, rng.integers(2020, 2025, len(y)), 1.7e15 + 3e13 * rng.random(len(y))]
    assert score(name, dated, y, kernel=kernel) > 0.72


@pytest.mark.parametrize("name", MAIN)
def test_a_rare_class_and_a_wide_set_with_a_kernel(name):
    assert score(name, *rt.load_dataset("abalone9_18")) > 0.75
    assert score(name, *rt.load_dataset("colon"), kernel=rt.Gaussian()) > 0.7


@pytest.mark.parametrize("name", MAIN)
def test_a_polynomial_kernel_on_raw_columns(name):
    assert score(name, *rt.load_dataset("wdbc"), kernel=rt.Polynomial()) > 0.9


def test_shares_that_sum_to_one_only_roughly():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = np.array([rng.dirichlet([4 + 2 * k, 6 - 2 * k, 5, 5]) for k in y])
    assert score("twin_socp", X.round(4), y) == pytest.approx(score("twin_socp", X, y), abs=0.03)


def test_one_plane_for_each_class_predicts_the_large_classes_of_glass():
    X, y = rt.load_dataset("glass")
    assert {1, 2} <= set(rt.fit_multiclass_twin_socp(X, y).predict(X).tolist())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("svm", {}),
        ("socp_svm", {"kernel": rt.Gaussian()}),
        ("tbsvm", {"kernel": rt.Gaussian(), "rank": 10}),
        ("twin_socp", {"theta": 1.0, "eta": 0.1, "kernel": rt.Polynomial(2)}),
        ("pin_tsvm", {"kernel": rt.Gaussian()}),
        ("multiclass_twin_socp", {"theta": 1.0, "eta": 0.001}),
        ("socp_svm", {"class_weight": {True: 6.0}}),
        ("tbsvm", {"class_weight": {True: 6.0}}),
        ("pin_tsvm", {"class_weight": {True: 6.0}}),
        ("multiclass_twin_socp", {"theta": 1.0, "eta": 0.001, "threshold": [0.0, 0.5, 0.2]}),
    ],
)
def test_the_books_recipe_predicts_from_plain_numbers_alone(name, options):
    page = (Path(__file__).parents[1] / "chapters" / "limits.md").read_text(encoding="utf-8")
    export, predict = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    X, y, _ = blobs(9)
    X = np.c_[X, np.ones(len(X))]
    model = fit(name, X, np.arange(48) % 3 if name.startswith("multi") else y, **options)
    writer = {"model": model, "np": np}
    exec(export, writer)
    reader = {"saved": json.loads(json.dumps(writer["saved"])), "X": X + 0.5, "np": np}
    exec(predict, reader)
    assert reader["labels"].tolist() == model.predict(X + 0.5).tolist()
    assert len(set(reader["labels"].tolist())) > 1

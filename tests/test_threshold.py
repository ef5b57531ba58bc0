"""A threshold moves the labels and no plane, and an untuned fit places it by the class weights."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import reftwin as rt
from reftwin.core.data import check_data
from reftwin.estimators import SOCPSVM
from reftwin.fitting.threshold import cheapest_threshold
from reftwin.models import MODELS

TWO_CLASSES = [name for name in MODELS if not MODELS[name].many_classes]


def clouds(rows, classes=2, seed=0):
    """Round normal clouds of one size, with their means 1.5 out along the axes."""
    y = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, classes)) + 1.5 * np.eye(classes)[y], y


X, y = clouds(200)


@pytest.mark.parametrize(
    ("name", "classes"), [*((n, 2) for n in MODELS), ("multiclass_twin_socp", 3)]
)
def test_an_untuned_fit_comes_near_the_bayes_rule_of_its_class_weights(name, classes):
    costs = np.r_[np.ones(classes - 1), 8.0]
    model = MODELS[name].function(*clouds(600, classes), class_weight={classes - 1: 8.0})
    Z, z = clouds(30_000, classes, seed=1)
    best = (1.5 * Z + np.log(costs)).argmax(axis=1)
    least, even, ours = (costs[z] @ (p != z) for p in (best, Z.argmax(axis=1), model.predict(Z)))
    assert ours - least < (even - least) / 3


def test_the_threshold_is_that_of_logistic_regression_on_the_scores():
    Z, z = clouds(5000)
    model = rt.fit_socp_svm(Z, z, eta=(0.4, 0.1))
    peer = LogisticRegression(C=1e9, tol=1e-9).fit(model.decision_function(Z)[:, None], z)
    expected = -(peer.intercept_[0] + np.log(5)) / peer.coef_[0, 0]
    found = cheapest_threshold(model.decision_function(Z), check_data(Z, z), [1, 5])
    assert found == pytest.approx(expected, rel=0.01)


def test_classes_that_lie_apart_still_have_their_threshold_moved_within_the_gap():
    rows, labels = [[-1.0], [-1.01], [1.0], [1.01]], [0, 0, 1, 1]
    model = rt.fit_socp_svm(rows, labels, class_weight={1: 2.0})
    assert model.threshold == pytest.approx(-np.log(2) / np.log(3), rel=0.02)  # odds of 3 to 1


@pytest.mark.parametrize("scores", [X[:, 0] - X[:, 1], np.zeros(len(X))])
def test_a_score_that_is_useless_or_worse_gives_all_rows_to_the_heavy_class(scores):
    threshold = cheapest_threshold(scores, check_data(X, y), [1, 2])
    assert -np.inf < threshold < scores.min()


@pytest.mark.filterwarnings("ignore::reftwin.DegenerateModelWarning")
@pytest.mark.parametrize("name", ["svm", "socp_svm", "tbsvm"])
def test_a_model_that_has_learnt_noise_by_heart_gives_new_rows_to_the_heavy_class(name):
    noise = np.random.default_rng(0).normal(size=(1200, 300))
    model = MODELS[name].function(noise[:200], y, class_weight={1: 4.0})
    assert model.predict(noise[200:]).mean() > 0.95


def test_with_many_rows_the_models_own_decision_values_place_the_threshold():
    Z, z = clouds(1000)
    model = rt.fit_twin_socp(Z, z, class_weight={1: 5.0})
    own = model.decision_function(Z) + model.threshold
    expected = cheapest_threshold(own, check_data(Z, z), [1, 5])
    assert model.threshold == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_chosen_threshold_is_shown_and_gives_the_same_model_in_any_unit_and_order(name):
    fit, weights = MODELS[name].function, {"class_weight": {0: 3.0}}
    model = fit(X, y, **weights)
    scores = model.decision_function(X)
    assert "threshold=" in repr(model) and np.any(model.threshold)
    again = fit(model.scaling(X), y, **model.chosen)
    assert again.chosen == {}
    assert np.allclose(again.decision_function(model.scaling(X)), scores, atol=1e-4)
    other = fit((X * [1e6, 1e-3] + 5)[::-1], y[::-1], **weights)
    assert np.allclose(other.decision_function(X * [1e6, 1e-3] + 5), scores, atol=1e-3)


@pytest.mark.parametrize(
    "given",
    [
        {"sample_weight": 1 + 4 * y},
        {"class_weight": "balanced", "sample_weight": 1 + 4 * y},
        {"class_weight": {0: 5.0}, "sample_weight": 1 + 4 * y},
        {"class_weight": {0: 2.0}, "c": 0.5, "ridge": 1.0, "kernel": rt.Gaussian()},
        {"class_weight": {0: 2.0}, "threshold": 0.0},
    ],
)
def test_none_is_chosen_for_even_classes_nor_beside_every_number_or_the_callers_own(given):
    model = rt.fit_tbsvm(X, y, **given)
    assert model.threshold == 0 and "threshold" not in model.chosen


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_a_given_threshold_is_subtracted_and_moves_no_plane(name):
    fit = MODELS[name].function
    plain, moved = fit(X, y), fit(X, y, threshold=0.1)
    assert np.array_equal(moved.w, plain.w) and "threshold=0.1" in repr(moved)
    assert np.allclose(moved.decision_function(X), plain.decision_function(X) - 0.1)


@pytest.mark.parametrize(
    ("name", "grid"),
    [("svm", {"C": [0.1, 1]}), ("twin_socp", {"eta": [0.2, 0.4]}), ("pin_tsvm", {"c": [1.5, 2]})],
)
def test_a_search_by_name_scores_each_threshold_as_single_fits_do(name, grid):
    search = {"grid": grid | {"threshold": [-0.2, 0.1, 99]}, "folds": 2, "tied": True}
    swept = rt.grid_search(name, X, y, scoring="recall", **search)
    alone = rt.grid_search(MODELS[name].function, X, y, scoring="recall", **search)
    assert np.allclose(swept.scores, alone.scores) and swept.model.threshold == -0.2
    assert (swept.one_sided == alone.one_sided).all() and swept.one_sided[:, 2].all()


def test_a_threshold_that_leaves_one_label_warns():
    with pytest.warns(rt.DegenerateModelWarning, match="label 0 at threshold = 99.0. Put it"):
        rt.fit_svm(X, y, C=1.0, threshold=99)
    with pytest.warns(rt.DegenerateModelWarning, match="label 1 .* make class_weight more even"):
        rt.fit_socp_svm(X, y, class_weight={1: 1e9})


def test_the_labels_are_diagnosed_at_the_given_threshold():
    few = np.r_[0:200:2, 1:40:2]
    with pytest.warns(rt.DegenerateModelWarning, match="label 0 at C") as caught:
        rt.fit_svm(X[few], y[few], C=0.01, threshold=0)
    assert len(caught) == 1
    rescued = rt.fit_svm(X[few], y[few], C=0.01, threshold=-0.9)  # a warning would be an error
    assert rt.balanced_accuracy(y, rescued.predict(X)) > 0.8


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_a_heavier_class_moves_only_the_threshold_and_so_never_loses_a_row(name):
    models = [MODELS[name].function(X, y, class_weight={1: weight}) for weight in (0.2, 2, 10)]
    assert all(np.array_equal(model.w, models[0].w) for model in models)
    assert models[0].threshold > models[1].threshold > models[2].threshold


def test_a_class_of_three_rows_keeps_its_recall_as_its_weight_passes_the_balance():
    few = np.r_[0:200:2, 1, 3, 5]
    even, past = (rt.fit_lstsvm(X[few], y[few], class_weight={1: w}) for w in (100 / 3, 50))
    assert past.predict(X[y == 1]).mean() >= even.predict(X[y == 1]).mean() - 0.02


@pytest.mark.parametrize("model", ["socp_svm", rt.fit_socp_svm])
def test_a_search_of_class_weights_alone_is_one_of_untuned_fits(model):
    search = {"grid": {"class_weight": [{1: 0.2}, {1: 5}]}, "scoring": "recall", "folds": 2}
    found = rt.grid_search(model, X, y, **search)
    assert np.allclose(found.scores, rt.grid_search(SOCPSVM(), X, y, **search).scores)
    assert (found.scores[0] + 0.2 < found.scores[1]).all()


def test_the_intercept_of_a_lone_plane_holds_the_threshold():
    estimator = SOCPSVM(class_weight={1: 4.0}).fit(X, y)
    values = X @ estimator.coef_[0] + estimator.intercept_
    assert estimator.model_.threshold < 0 and np.allclose(values, estimator.decision_function(X))


@pytest.mark.parametrize("threshold", [np.nan, np.inf, "high", [0.0, 1.0]])
def test_a_bad_threshold_is_refused(threshold):
    with pytest.raises(ValueError, match="threshold must be a finite number"):
        rt.fit_tbsvm(X, y, threshold=threshold)


def test_many_classes_need_a_threshold_for_each_or_class_weights():
    with pytest.raises(ValueError, match="a number for each of the 3 classes"):
        rt.fit_multiclass_twin_socp(*clouds(60, 3), threshold=0.5)
    with pytest.raises(ValueError, match=r"needs two classes.*class_weight"):
        SOCPSVM(threshold=0.5).fit(*clouds(60, 3))

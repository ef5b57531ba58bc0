import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from qp_reference import degenerate
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

import reftwin as rt
from reftwin.estimators import (
    LSTSVM,
    SOCPSVM,
    SVM,
    TBSVM,
    PinSVM,
    PinTSVM,
    RobustTWSVM,
    TwinSOCPSVM,
)

KERNEL = rt.Polynomial(degree=2)
CASES = {
    SVM: (rt.fit_svm, {"C": 0.1, "kernel": KERNEL}),
    PinSVM: (rt.fit_pin_svm, {"C": 0.1, "tau": 0.2}),
    TBSVM: (rt.fit_tbsvm, {"c": (0.3, 0.6), "ridge": (2.0, 0.5)}),
    LSTSVM: (rt.fit_lstsvm, {"c": (0.3, 0.6), "ridge": (2.0, 0.5)}),
    RobustTWSVM: (rt.fit_robust_twsvm, {"c": (0.3, 0.6), "radius": 0.05}),
    SOCPSVM: (rt.fit_socp_svm, {"eta": (0.3, 0.5), "solver": "cvxopt"}),
    TwinSOCPSVM: (
        rt.fit_twin_socp,
        {"theta": (2.0, 0.5), "eta": 0.3, "kernel": KERNEL, "landmarks": 40},
    ),
    PinTSVM: (rt.fit_pin_tsvm, {"nu": 0.5, "c": (0.7, 0.6), "tau": 0.1}),
}
each_estimator = pytest.mark.parametrize("Estimator", CASES)

X, y, X_test, y_test = rt.holdout(*rt.load_dataset("heart"))


@each_estimator
# Some checks fit labels that are noise, on which an SVM's plane does collapse.
@pytest.mark.filterwarnings("ignore::reftwin.DegenerateModelWarning")
def test_passes_every_check_of_scikit_learn(Estimator):
    results = check_estimator(Estimator(), on_skip=None, on_fail=None)
    others = {result["check_name"] for result in results if result["status"] != "passed"}
    passed = {result["check_name"] for result in results} - others
    assert others <= {"check_array_api_input"}  # which is skipped unless SciPy opts in
    weights = {"check_sample_weight_equivalence_on_dense_data", "check_class_weight_classifiers"}
    assert len(passed) > 50 and weights <= passed
    tags = get_tags(Estimator()).classifier_tags
    assert tags.multi_class and not tags.poor_score


@each_estimator
def test_gives_the_model_of_its_fit_function(Estimator):
    fit, chosen = CASES[Estimator]
    for arguments in {}, chosen:
        estimator, model = Estimator(**arguments).fit(X, y), fit(X, y, **arguments)
        assert np.allclose(estimator.decision_function(X_test), model.decision_function(X_test))
        assert (estimator.predict(X_test) == model.predict(X_test)).all()


@each_estimator
def test_offers_every_parameter_of_its_fit_function(Estimator):
    wanted = set(inspect.signature(CASES[Estimator][0]).parameters) - {"X", "y", "sample_weight"}
    offered = set(Estimator().get_params()) - {"sigma", "eta_ratio", "c_ratio"}
    wanted |= {"solver"}  # LSTSVM has only one
    assert offered == wanted - ({"kernel"} if Estimator is RobustTWSVM else set())


@each_estimator
def test_is_searched_on_two_workers_and_keeps_feature_names(Estimator):
    raw, labels = rt.load_dataset("heart")
    table = pd.DataFrame(raw, columns=rt.feature_names("heart"))
    scaler = MinMaxScaler((-1, 1)).set_output(transform="pandas")
    name, values = ("radius", [0.0, 0.2]) if Estimator is RobustTWSVM else ("sigma", [0.1, 2.0])
    pipeline = Pipeline([("scale", scaler), ("model", Estimator())])
    grid = {f"model__{name}": values}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(table, labels)
    assert search.best_score_ > 0.75 and np.ptp(search.cv_results_["mean_test_score"]) > 0

    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert (best.predict(table) == clone(best).fit(table, labels).predict(table)).all()
    assert best[-1].feature_names_in_.tolist() == rt.feature_names("heart")
    with pytest.raises(ValueError, match="feature names should match"):
        best[-1].predict(table.iloc[:, ::-1])


@each_estimator
def test_calibrated_probabilities_beat_the_base_rate(Estimator):
    probability = CalibratedClassifierCV(Estimator(), cv=2).fit(X, y).predict_proba(X_test)[:, 1]
    assert brier_score_loss(y_test == 2, probability) < 0.7 * np.var(y_test == 2)


@each_estimator
def test_sparse_rows_are_dense_ones_or_refused_with_their_size(Estimator):
    estimator = Estimator(**CASES[Estimator][1])
    dense = estimator.fit(X, y).decision_function(X_test)
    assert np.allclose(estimator.fit(csr_array(X), y).decision_function(csr_array(X_test)), dense)
    with pytest.raises(ValueError, match="dense 202 x 100000000 array it needs 162 GB"):
        Estimator().fit(csr_array((202, 10**8)), y)


@each_estimator
def test_untuned_it_reads_digits(Estimator):
    images, digits = load_digits(return_X_y=True)
    # R-TWSVM takes 45 pairs slowly, so it gets three digits that are easily confused.
    kept = np.isin(digits, [3, 8, 9] if Estimator is RobustTWSVM else range(10))
    test, train = rt.stratified_folds(digits[kept], 6)[0]  # a sixth to train on, for speed
    estimator = Estimator().fit(images[kept][train], digits[kept][train])
    assert estimator.score(images[kept][test], digits[kept][test]) >= 0.85


def test_many_classes_with_weights_are_those_of_svc():
    rows, labels = rt.load_dataset("iris")
    weights = np.random.default_rng(0).integers(0, 3, len(labels))
    heavy = {labels[-1]: 0.2}
    ours = SVM(C=0.1, class_weight=heavy).fit(rows, labels, sample_weight=weights)
    theirs = SVC(kernel="linear", C=0.1, class_weight=heavy, tol=1e-9).fit(rows, labels, weights)
    assert np.allclose(ours.coef_, -theirs.coef_, atol=1e-4)  # SVC's pairs have the other sign
    assert (ours.predict(rows) == theirs.predict(rows)).all()
    assert ours.decision_function(rows).shape == (150, 3)


def test_only_the_pairs_with_a_weighted_class_move_their_thresholds():
    rows, labels = rt.load_dataset("iris")
    pairs = SVM(class_weight={labels[-1]: 0.2}).fit(rows, labels).estimators_
    assert np.sign([pair.model_.threshold for pair in pairs]).tolist() == [0, 1, 1]


def test_a_second_fit_leaves_nothing_of_the_first():
    estimator = SVM(C=1.0).fit(X, y).fit(*rt.load_dataset("iris"))
    assert not hasattr(estimator, "model_") and estimator.coef_.shape == (3, 4)
    assert estimator.fit(X, y).estimators_ == [estimator] and estimator.coef_.shape == (1, 13)


def test_numbers_for_single_rows_are_refused_with_many_classes():
    with pytest.raises(ValueError, match="more than two classes, landmarks must be one number"):
        TBSVM(sigma=1.0, landmarks=[0, 60, 120]).fit(*rt.load_dataset("iris"))


@each_estimator
def test_linear_weights_are_in_the_callers_units(Estimator):
    rows = np.c_[X * 10.0 ** np.arange(-6, 7) + 3, np.ones(len(X))][::2]
    estimator = Estimator().fit(rows, y[::2])
    surfaces = rows @ estimator.coef_.T + estimator.intercept_
    assert np.allclose(surfaces.squeeze(), estimator.model_.surfaces(rows), atol=1e-6)


@pytest.mark.parametrize("Estimator", [each for each in CASES if each is not RobustTWSVM])
def test_a_rank_reaches_the_fit(Estimator):
    ours = Estimator(sigma=2.0, rank=20).fit(X, y)
    model = CASES[Estimator][0](X, y, kernel=rt.Gaussian(2.0), rank=20)
    assert len(ours.model_.basis) == 20 and np.allclose(ours.model_.w, model.w)


def test_a_search_of_the_kernels_width_is_pointed_to_sigma():
    pipeline = Pipeline([("model", SVM(kernel=rt.Gaussian()))])
    with pytest.raises(ValueError, match="search sigma in place of kernel__sigma"):
        GridSearchCV(pipeline, {"model__kernel__sigma": [1, 2]}, cv=2).fit(X, y)
    with pytest.raises(ValueError, match=r"no parameter 'kernel__sigma'.*'sigma'"):
        rt.grid_search(pipeline[0], X, y, grid={"kernel__sigma": [1, 2]})


def test_the_width_called_scale_is_that_of_svc():
    ours, theirs = SVM(C=1.0, sigma="scale").fit(X, y), SVC(tol=1e-8).fit(X, y)
    assert np.allclose(ours.decision_function(X_test), theirs.decision_function(X_test), atol=1e-4)
    assert not hasattr(ours, "coef_")


def test_linear_weights_are_those_of_svc():
    ours, theirs = SVM(C=1.0).fit(X, y), SVC(kernel="linear", tol=1e-8).fit(X, y)
    assert ours.coef_.shape == theirs.coef_.shape and ours.intercept_.shape == (1,)
    assert np.allclose(ours.coef_, theirs.coef_, atol=1e-3)
    assert np.allclose(ours.intercept_, theirs.intercept_, atol=1e-3)


def test_a_ratio_is_safe_on_folds_where_the_same_rate_is_not():
    folds = [train for train, _ in StratifiedKFold(5).split(X, y)]
    limits = [rt.socp_svm_eta_limit(X[train], y[train]) for train in folds]
    for train, limit in zip(folds, limits, strict=True):
        fitted = SOCPSVM(eta_ratio=0.999).fit(X[train], y[train])
        assert fitted.arguments_["eta"] == pytest.approx((0.999 * limit,) * 2)
    tightest = folds[np.argmin(limits)]
    with pytest.raises(rt.InfeasibleError):
        SOCPSVM(eta=0.999 * max(limits)).fit(X[tightest], y[tightest])


@degenerate
def test_each_ratio_of_the_twin_belongs_to_its_own_rate_and_ridge():
    twin = TwinSOCPSVM(theta=(50.0, 0.1), eta_ratio=(0.5, 0.999)).fit(X, y)
    eta1, eta2 = twin.arguments_["eta"]
    with pytest.warns(rt.CollapsedPlaneWarning, match="Plane 1"):
        past = rt.fit_twin_socp(X, y, theta=(50.0, 0.1), eta=(eta1 * 1.998, eta2 * 1.002))
    assert past.collapsed.tolist() == [True, False]


def test_a_limit_of_zero_is_reported_by_the_fit():
    with pytest.raises(rt.InfeasibleError, match="same mean"):
        SOCPSVM(eta_ratio=0.5).fit([[-1], [1], [-2], [2]], [0, 0, 1, 1])


@pytest.mark.parametrize("nu", [1.0, (0.01, 30.0)])
def test_at_c_min_pin_tsvm_is_normal_to_the_difference_of_the_means(nu):
    w = PinTSVM(nu=nu, c_ratio=1.0).fit(X, y).coef_
    delta = X[y == 2].mean(axis=0) - X[y == 1].mean(axis=0)
    assert np.allclose(w / np.linalg.norm(w, axis=1)[:, None], delta / np.linalg.norm(delta))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SVM(sigma=1.0, kernel=KERNEL), "sigma sets kernel"),
        (SVM(sigma="auto"), "sigma must be"),
        (SOCPSVM(eta=0.5, eta_ratio=0.5), "eta_ratio sets eta"),
        (TwinSOCPSVM(eta_ratio=1.0), "eta_ratio must be .* between 0 and 1"),
        (PinTSVM(c=2.0, c_ratio=2.0), "c_ratio sets c"),
        (PinTSVM(c_ratio=0.5), "c_ratio must be .* at least 1"),
        (TBSVM(sigma=1.0, max_gb=1e-6), "max_gb"),
    ],
)
def test_bad_parameters_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)

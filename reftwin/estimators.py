"""The models as scikit-learn classifiers: ``from reftwin.estimators import TwinSOCPSVM``.

Each class passes its parameters to the ``fit_`` function of its model, and one left at ``None`` is
left out. So a model is linear unless it is given a kernel, and with no numbers given it chooses
them, and its scaling, by validation. They add two kinds of parameter.

``sigma`` is the width of a Gaussian kernel, as a number that a search can vary. ``"scale"`` takes
it from the data, as ``Gaussian()`` does. For another kernel, pass ``kernel`` instead.

``eta_ratio`` and ``c_ratio``, each one number or a pair, give a parameter relative to its limit on
the training rows. So one ratio is safe on every fold, where one ``eta`` or ``c`` need not be.

After a fit to two classes, ``model_`` is the `Model`, with its planes and duality gap, and
``arguments_`` holds the keywords that were given or chosen. More classes are fitted one against
one: ``estimators_`` then has such an estimator for each pair, in the order (0, 1), (0, 2), ...
Each pair chooses its own ``threshold``, so one can be given only for two classes.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import sparray

from .arrays import Array, Labels, Pair
from .core.data import ClassWeight, check_data, weighted
from .core.options import MAX_GB
from .core.parameters import check_number
from .fitting.fit import fit
from .fitting.formulation import Formulation
from .fitting.keywords import Keywords, split_keywords, with_kernel
from .fitting.parameter import RowParameter
from .kernels import Kernel
from .models import MODELS
from .planes import Model

try:
    from sklearn import config_context
    from sklearn.base import BaseEstimator, ClassifierMixin, clone
    from sklearn.multiclass import OneVsOneClassifier
    from sklearn.utils import Tags
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "reftwin.estimators needs scikit-learn 1.6 or later: run pip install -U scikit-learn"
    ) from error

__all__ = ["LSTSVM", "SOCPSVM", "SVM", "TBSVM", "PinSVM", "PinTSVM", "RobustTWSVM", "TwinSOCPSVM"]


@dataclass(kw_only=True, eq=False, repr=False)
class Classifier(ClassifierMixin, BaseEstimator):
    """The methods and fitted attributes that every estimator has.

    Examples
    --------
    >>> from reftwin.estimators import SVM
    >>> svm = SVM(C=10.0).fit([[0], [4]], ["no", "yes"])
    >>> svm.coef_.round(3), svm.intercept_.round(3), svm.model_.gap < 1e-9
    (array([[0.5]]), array([-1.]), True)
    """

    formulation: ClassVar[Formulation]  # a subclass names its model, and lists the fit's keywords
    class_weight: ClassWeight = None
    threshold: float | None = None
    solver: str | None = None
    max_gb: float | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to rows ``X`` and labels ``y`` of any number of classes.

        A sparse ``X`` is made dense, unless that would pass ``max_gb``.
        """
        rows, labels = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(labels)
        rows = self._dense(rows)
        classes = np.unique(labels)
        if len(classes) > 2:
            fitted = {"one_vs_one_": self._fit_pairs(rows, labels, sample_weight)}
        else:
            fitted = self._fit_model(rows, labels, sample_weight)
        for name in "model_", "arguments_", "one_vs_one_":  # of an earlier fit
            self.__dict__.pop(name, None)
        self.__dict__.update(fitted, classes_=classes)
        return self

    def _given(self) -> Keywords:
        parameters = self.get_params(deep=False)
        return with_kernel({name: value for name, value in parameters.items() if value is not None})

    def _fit_model(self, rows: Array, labels: Labels, sample_weight: ArrayLike | None) -> Keywords:
        given = self._given()
        numbers, options = split_keywords(given | {"sample_weight": sample_weight})
        model = fit(self.formulation, rows, labels, numbers, options)
        model = replace(model, columns=tuple(getattr(self, "feature_names_in_", ())) or None)
        keywords = given | model.chosen
        arguments = {name: v for name, v in keywords.items() if not name.endswith("_ratio")}
        return {"model_": model, "arguments_": arguments}

    def _fit_pairs(
        self, rows: Array, labels: Labels, sample_weight: ArrayLike | None
    ) -> OneVsOneClassifier:
        parameters = self.formulation.parameters
        for name in [p.name for p in parameters if isinstance(p, RowParameter)] + ["landmarks"]:
            if np.ndim(self._given().get(name, 0)):
                raise ValueError(f"With more than two classes, {name} must be one number.")
        if self.threshold is not None:
            raise ValueError("threshold needs two classes: with more, favour one by class_weight.")
        # The wrapper calls each pair's classes 0 and 1, so their weights go in as those of rows.
        data = weighted(check_data(rows, labels, many=True), sample_weight, self.class_weight)
        binary = clone(self).set_params(class_weight=None if self.class_weight is None else {})
        with config_context(enable_metadata_routing=True):
            wrapper = OneVsOneClassifier(binary.set_fit_request(sample_weight=True))
            return wrapper.fit(rows, labels, sample_weight=data.sample_weight)

    def _dense(self, rows: Array | sparray) -> Array:
        if isinstance(rows, np.ndarray):
            return rows
        needed = 8e-9 * rows.shape[0] * rows.shape[1]
        most = MAX_GB if self.max_gb is None else self.max_gb
        if most != np.inf and needed > check_number("max_gb", most):
            raise ValueError(
                f"X is sparse, and as a dense {rows.shape[0]} x {rows.shape[1]} array it needs "
                f"{needed:.3g} GB of memory, above the limit max_gb={most:g}. Pass a larger "
                "max_gb, or fewer rows or columns."
            )
        return rows.toarray()

    def _rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "classes_")
        rows = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self._dense(rows)

    @property
    def _predictor(self) -> Model | OneVsOneClassifier:
        return self.model_ if len(self.classes_) == 2 else self.one_vs_one_

    def decision_function(self, X: ArrayLike) -> Array:
        """Return each row's score, above 0 for ``classes_[1]``; or its score for each class."""
        rows = self._rows(X)
        return self._predictor.decision_function(rows)

    def predict(self, X: ArrayLike) -> Labels:
        """Return a label for each row."""
        rows = self._rows(X)
        return self._predictor.predict(rows)

    @property
    def estimators_(self) -> list[Self]:
        """The fitted estimator of each pair of classes. With two classes, it is this one."""
        check_is_fitted(self, "classes_")
        return [self] if len(self.classes_) == 2 else list(self.one_vs_one_.estimators_)

    @property
    def coef_(self) -> Array:
        """The weights of a linear model, in the caller's units, with a row for each plane."""
        if any(each.model_.kernel is not None for each in self.estimators_):
            raise AttributeError("Only a linear model has coef_: with a kernel, see model_.w.")
        return np.vstack([_unscaled(each.model_)[0] for each in self.estimators_])

    @property
    def intercept_(self) -> Array:
        """The offset of each plane, which goes with ``coef_``. A lone one holds the threshold."""
        return np.hstack([_unscaled(each.model_)[1] for each in self.estimators_])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _unscaled(model: Model) -> tuple[Array, float | Array]:
    """Return ``w`` and ``b``, for the rows as they were before a linear model's scaling."""
    b = model.b - model.threshold if len(model.planes) == 1 else model.b
    if model.scaling is None or model.kernel is not None:
        return model.w, b
    w = model.w / model.scaling.divisors
    return w, b - w @ model.scaling.centre


@dataclass(kw_only=True, eq=False, repr=False)
class KernelClassifier(Classifier):
    """An estimator with a ``kernel`` or the width ``sigma`` of a Gaussian one, and a ``rank``."""

    kernel: Kernel | None = None
    sigma: float | str | None = None
    rank: int | None = None

    def set_params(self, **params: object) -> Self:
        """Set parameters, as every scikit-learn estimator does."""
        if "kernel__sigma" in params:
            raise ValueError("A kernel is frozen: search sigma in place of kernel__sigma.")
        return super().set_params(**params)


@dataclass(kw_only=True, eq=False, repr=False)
class SVM(KernelClassifier):
    """The soft-margin SVM, with ``sigma`` and the parameters of `fit_svm`.

    Examples
    --------
    >>> from reftwin.estimators import SVM
    >>> svm = SVM(C=10.0).fit([[0], [1], [3], [4]], ["no", "no", "yes", "yes"])
    >>> svm.coef_.round(3), svm.predict([[2.5]]).tolist()
    (array([[1.]]), ['yes'])
    """

    formulation = MODELS["svm"]
    C: float | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class PinSVM(KernelClassifier):
    """The SVM with the pinball loss, with ``sigma`` and the parameters of `fit_pin_svm`.

    Examples
    --------
    >>> from reftwin.estimators import PinSVM
    >>> PinSVM(C=10.0, tau=1.0).fit([[0], [1], [3], [4]], [0, 0, 1, 1]).coef_.round(3)
    array([[0.5]])
    """

    formulation = MODELS["pin_svm"]
    C: float | None = None
    tau: float | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class TBSVM(KernelClassifier):
    """The twin bounded SVM, with ``sigma`` and the parameters of `fit_tbsvm`.

    Examples
    --------
    >>> from reftwin.estimators import TBSVM
    >>> corners = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> TBSVM(sigma=0.5).fit(corners, [0, 0, 1, 1]).predict([[0.9, 0.9], [0.1, 0.9]])
    array([0, 1])
    """

    formulation = MODELS["tbsvm"]
    c: Pair | None = None
    ridge: Pair | None = None
    landmarks: ArrayLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class LSTSVM(KernelClassifier):
    """The least-squares twin SVM, with ``sigma`` and the parameters of `fit_lstsvm`.

    Examples
    --------
    >>> from reftwin.estimators import LSTSVM
    >>> corners = [[0, 0], [1, 1], [0, 1], [1, 0]]
    >>> LSTSVM(sigma=0.5).fit(corners, [0, 0, 1, 1]).predict([[0.9, 0.9], [0.1, 0.9]])
    array([0, 1])
    """

    formulation = MODELS["lstsvm"]
    c: Pair | None = None
    ridge: Pair | None = None
    landmarks: ArrayLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class RobustTWSVM(Classifier):
    """The robust twin SVM, which is linear, with the parameters of `fit_robust_twsvm`.

    In a search, give one ``radius`` for all rows: scikit-learn does not split it with the folds.

    Examples
    --------
    >>> from reftwin.estimators import RobustTWSVM
    >>> RobustTWSVM(c=10.0, radius=1.0).fit([[0], [3]], [0, 1]).predict([[1.4], [1.6]])
    array([0, 1])
    """

    formulation = MODELS["robust_twsvm"]
    c: Pair | None = None
    radius: ArrayLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class SOCPSVM(KernelClassifier):
    """SOCP-SVM, with ``sigma`` and the parameters of `fit_socp_svm`.

    ``eta_ratio``, between 0 and 1, gives ``eta`` as a share of `socp_svm_eta_limit`.

    Examples
    --------
    >>> import numpy as np
    >>> from reftwin.estimators import SOCPSVM
    >>> socp = SOCPSVM(eta_ratio=0.5).fit([[-1], [1], [3], [5]], [0, 0, 1, 1])
    >>> np.round(socp.arguments_["eta"], 3)  # the intervals meet at κ = 2, where η = 0.8
    array([0.4, 0.4])
    """

    formulation = MODELS["socp_svm"]
    eta: Pair | None = None
    eta_ratio: Pair | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class TwinSOCPSVM(KernelClassifier):
    """Twin SOCP-SVM, with ``sigma`` and the parameters of `fit_twin_socp`.

    ``eta_ratio``, between 0 and 1, gives each rate as a share of its `twin_socp_eta_limit`.

    Examples
    --------
    >>> from reftwin.estimators import TwinSOCPSVM
    >>> import reftwin as rt
    >>> from sklearn.model_selection import GridSearchCV
    >>> X, y, X_test, y_test = rt.holdout(*rt.load_dataset("heart"))
    >>> grid = {"sigma": [None, 4.0], "eta_ratio": [0.25, 0.5]}
    >>> search = GridSearchCV(TwinSOCPSVM(), grid, cv=3).fit(X, y)
    >>> search.best_estimator_.model_.gap < 1e-8, search.score(X_test, y_test) > 0.75
    (True, True)
    """

    formulation = MODELS["twin_socp"]
    theta: Pair | None = None
    eta: Pair | None = None
    eta_ratio: Pair | None = None
    landmarks: ArrayLike | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class PinTSVM(KernelClassifier):
    """The twin SVM with the pinball loss, with ``sigma`` and the parameters of `fit_pin_tsvm`.

    ``c_ratio``, at least 1, gives ``c`` as a multiple of `pin_tsvm_c_min`. The predictions then
    do not depend on ``nu``.

    Examples
    --------
    >>> from reftwin.estimators import PinTSVM
    >>> PinTSVM(c_ratio=1.5).fit([[0], [1], [5]], [0, 0, 1]).arguments_["c"]  # c_min is (2, 0.5)
    (3.0, 0.75)
    """

    formulation = MODELS["pin_tsvm"]
    nu: Pair | None = None
    c: Pair | None = None
    c_ratio: Pair | None = None
    tau: Pair | None = None

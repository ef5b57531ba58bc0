"""Cross-validated grid search over one of our models, a function or an estimator."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import ArrayLike

from ..arrays import Array, Labels, Mask
from ..core.inputs import Columns, by_name, check_labels, check_rows, column_names
from ..core.scaling import Scaling
from ..fitting.keywords import Keywords
from ..planes import Model
from .axes import Values, check_size, read_grid
from .fold_scores import Search
from .folds import Folds, check_classes, check_folds
from .frames import Rows, as_frame, is_frame, rescaled
from .methods import Fitted, check_method
from .scoring import Scoring, check_score
from .tuning import no_winner, tune


class Refitted:
    """A result that holds a ``model``, and the ``scaling`` that its rows went through.

    ``columns`` has the names of the training columns, and a model that ``takes_frame`` needs them.
    """

    model: Fitted
    scaling: Scaling | None
    columns: Columns = None
    takes_frame: bool = False

    def decision_function(self, X: ArrayLike) -> Array:
        """Scale raw rows as the training rows were, and return the best model's scores."""
        return self.model.decision_function(self._rows(X))

    def predict(self, X: ArrayLike) -> Labels:
        """Scale raw rows as the training rows were, and return the best model's labels."""
        return self.model.predict(self._rows(X))

    def _rows(self, X: ArrayLike) -> Rows:
        """Return a copy of the rows, in the form that the model was fitted on."""
        X = by_name(X, self.columns)
        rows = as_frame(X, self.columns) if self.takes_frame else check_rows(X)
        return rescaled(rows, self.scaling).copy()


@dataclass(frozen=True, eq=False, repr=False)
class GridResult(Refitted):
    """The scores of a `grid_search`, and its best model.

    Attributes
    ----------
    axes
        The name and the values of each axis of the grid, such as ``"eta1"`` and ``"eta2"``.
    scores
        With those axes, and then one for the folds; NaN where infeasible.
    collapsed, one_sided
        Of the same shape: whether a plane had collapsed or was constant; and, if not, whether
        all training rows got one label.
    scoring, best_score, best_params
        The score's name, the winner's mean over the folds, and its parameters.
    model, scaling
        The winner refitted on all rows, and the map that they went through first, or ``None``.
    columns
        The names of a DataFrame's columns, by which the methods pick those of another.

    Examples
    --------
    >>> import reftwin as rt
    >>> result = rt.grid_search("svm", *rt.load_dataset("heart"), grid={"C": [1e-3, 1]}, folds=3)
    >>> result.best_params, result.scores.shape
    ({'C': 1.0}, (2, 3))
    """

    axes: dict[str, Values]
    scores: Array
    collapsed: Mask
    best_score: float
    best_params: Keywords
    model: Any
    scaling: Scaling | None
    one_sided: Mask | None = None
    scoring: str = "score"
    columns: Columns = None
    takes_frame: bool = False

    def __repr__(self) -> str:
        return f"GridResult(best_score={self.best_score:.4f}, best_params={self.best_params})"


def grid_search(
    model: object,
    X: ArrayLike,
    y: ArrayLike,
    *,
    grid: Keywords,
    folds: Folds = 10,
    seed: int = 0,
    scale: bool = True,
    tied: bool = False,
    scoring: Scoring = "balanced_accuracy",
    executor: Executor | None = None,
    progress: bool = True,
) -> GridResult:
    """Find the setting with the best mean score over the folds, and refit it.

    Of tied settings the first wins, in the order of ``itertools.product`` over the grid as it is
    written, with subscript 1 before subscript 2. A setting cannot win if it is infeasible on any
    fold, or on all rows. A function says so by raising `InfeasibleError`, or its own class of
    that name.

    Parameters
    ----------
    model
        The name of a ``fit_`` function without that prefix, such as ``"twin_socp"``, which is
        much the fastest; a function ``fit(X, y, **params)`` whose result has ``predict``; or a
        scikit-learn estimator, which is left unfitted. A pipeline gets a DataFrame as one, and
        with ``scale=False`` its columns may hold text.
    grid
        A list of values, or one value, for any of the model's parameters. For the others, our
        names and ``fit_`` functions take their first candidate, and our estimators validate. An
        empty grid means the untuned fit, and so does ``class_weight`` with no number of the model.
        ``"sigma"`` gives a Gaussian ``kernel``, unless the model has a ``sigma`` of its own.
        It, ``"eta_ratio"`` and ``"c_ratio"`` mean what they mean in `reftwin.estimators`.
    folds, seed
        A count of stratified folds and the seed that deals them, or ``(train, test)`` row numbers.
        For groups of rows, pass ``stratified_folds(y, groups=groups)``.
    scale
        Whether to map each fold's training rows to [-1, 1], and its test rows with them.
    tied
        Whether a named model's parameter takes the same value for both subscripts. If not, each
        runs through the list on its own. A list that holds pairs is one axis, with just those
        pairs. A function or an estimator gets each value as it is listed, as if tied.
    scoring
        ``"balanced_accuracy"``, ``"accuracy"``, ``"gmean"`` (the geometric mean of the classes'
        recalls), ``"precision"``, ``"recall"``, ``"f1"``, ``"roc_auc"`` or ``"average_precision"``;
        a scorer ``(model, X, y) -> number``, or scikit-learn's name for one; or a function
        ``(y, predicted) -> number`` of two vectors of labels. Larger is better. The positive class
        is the label 1, as in scikit-learn, or else the larger: to choose, pass ``y == label``.
    executor
        Any ``concurrent.futures`` executor. It gets one task for each fold and kernel of a
        named model, and otherwise one for each fit.
    progress
        Whether a long search reports to standard error, every ten seconds or so.

    Returns
    -------
    GridResult
        Every score, and the best model. Only that model gives a `DegenerateModelWarning`.

    Raises
    ------
    InfeasibleError
        If no setting can win.
    ValueError
        Before the first fold, if the grid is malformed, or if it or the refit of one of our models
        needs more than its ``max_gb``. Any error of a fit, or a decision value of NaN, also stops
        the search, with a note that names the setting.

    Examples
    --------
    >>> import reftwin as rt
    >>> X, y = rt.load_dataset("heart")
    >>> result = rt.grid_search("twin_socp", X, y, grid={"theta": [1, 8, 64], "eta": [0.2, 0.4]})
    >>> list(result.axes), result.scores.shape
    (['theta1', 'theta2', 'eta1', 'eta2'], (3, 3, 2, 2, 10))
    >>> result.best_score > 0.8, result.predict(X).shape
    (True, (270,))
    """
    method = check_method(model)
    rows = method.rows(X, scale)
    labels = check_labels(y, len(rows))
    plan = read_grid(method, grid, tied)
    score = check_score(scoring)
    classes = check_classes(labels)
    score.check_classes(classes)
    splits = check_folds(folds, labels, seed)
    check_size(plan, rows, [len(fold.test) for fold in splits], score)

    search = Search(plan, rows, labels, classes, splits, scale, score, keep_going=False)
    found, winner = tune(search, executor, "grid_search" if progress else None)
    if winner is None:
        raise no_winner(found.skipped)
    columns = column_names(X)
    fitted = winner.model
    return GridResult(
        axes={axis.name: axis.values for axis in plan.axes},
        scores=found.scores,
        collapsed=found.collapsed,
        one_sided=found.one_sided,
        best_score=winner.score,
        best_params=plan.keywords_at(winner.position),
        model=replace(fitted, columns=columns) if isinstance(fitted, Model) else fitted,
        scaling=winner.scaling and replace(winner.scaling, columns=columns),
        scoring=score.name,
        columns=columns,
        takes_frame=is_frame(rows),
    )

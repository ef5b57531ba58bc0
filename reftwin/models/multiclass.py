"""Twin SOCP-SVM for any number of classes: one plane for each, and the nearest plane wins.

Plane k lies close to the rows ``Ak`` of class k, and has one cone for each other class j::

    minimise ½|Ak w + b|² + ½θk (|w|² + b²)   subject to   -μj'w - b >= 1 + κj |Sj'w|.

Its dual is that of `twin_socp_ball`, with ``z`` in the convex hull of those classes' ellipsoids.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..core.data import ClassWeight, Data
from ..core.features import Features
from ..core.options import MAX_GB, Options
from ..core.parameters import FRACTION, check_number
from ..fitting.candidates import ETA_RATIOS, ridges
from ..fitting.chebyshev import kappa_of
from ..fitting.fit import fit, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.parameter import Candidates, Parameter, Ratio, Setting, Value
from ..fitting.representation import Representation
from ..fitting.sweep import solve_in_groups
from ..kernels import Kernel
from ..planes import Model, Plane
from .twin_socp import class_eta_limit
from .twin_socp_ball import solve_hull


@dataclass(frozen=True, eq=False, repr=False)
class MulticlassModel(Model):
    """A `Model` with one plane for each class, in the order of ``classes``.

    Every surface is near 0 on its own class, and below -1 on the ellipsoids of the others.
    ``decision_function`` gives minus the distance to each plane, less the class's ``threshold``,
    with the shape (rows, classes). A collapsed plane is 1 farther than the farthest. ``predict``
    takes the first of the best.

    Examples
    --------
    >>> import reftwin as rt
    >>> model = rt.fit_multiclass_twin_socp(*rt.load_dataset("iris"), eta=0.2)
    >>> model.decision_function([[5.0, 3.4, 1.5, 0.2]]).argmax(axis=1)
    array([0])
    """

    def scores_of(self, f: Array) -> Array:
        norms = np.array([plane.norm for plane in self.planes])
        distances = np.abs(f) / np.where(norms > 0, norms, np.inf)
        farthest = distances.max(axis=1, keepdims=True)
        return -np.where(norms > 0, distances, farthest + 1) - self.threshold

    def plane_name(self, index: int) -> str:
        return f"The plane of class {self.classes.tolist()[index]!r}"

    def plane_of_class(self, position: int) -> int:
        return position


@dataclass(frozen=True)
class _ClassParameter(Parameter):
    """One number for each class; or with two ``axes``, a row of those for each plane."""

    axes: int = 1

    def check(self, value: object, data: Data) -> Value:
        shape = (len(data.classes),) * self.axes
        try:
            entries = np.broadcast_to(np.asarray(value, dtype=object), shape)
        except ValueError:
            wanted = f"one number, or one for each of the {len(data.classes)} classes"
            raise ValueError(f"{self.name} must be {wanted}, not {value!r}.") from None
        return np.reshape([check_number(self.name, x, self.range) for x in entries.flat], shape)

    def of_plane(self, value: Value, index: int) -> Value:
        part = np.asarray(value)[index]
        return tuple(part.tolist()) if part.ndim else float(part)

    def joined(self, parts: Sequence[Value]) -> object:
        return np.array(parts)


def _candidates(data: Data, index: int, given: Setting) -> Candidates:
    ratios = [(ratio,) * len(data.classes) for ratio in ETA_RATIOS]
    return {"theta": ridges(data, index), "eta_ratio": ratios}


def _planes(
    features: Features, index: int, solver: str, theta: float, etas: Sequence[Sequence[float]]
) -> list[Plane]:
    """Return the plane of ``classes[index]`` for each row of every class's rate against it."""
    others = list(features.moments)
    near = others.pop(index)
    table = [list(map(kappa_of, np.delete(eta, index))) for eta in etas]
    return solve_hull(near, others, theta, table, solver)


def _sweep(
    features: Features, index: int, *, theta: list[float], eta: list[Sequence[float]]
) -> list[Plane | None]:
    return solve_in_groups(partial(_planes, features, index, "numpy"), theta, eta)


def _solve(
    features: Features, index: int, solver: str, *, theta: float, eta: Sequence[float]
) -> Solved:
    def remedy(flat: bool) -> str:
        limit = class_eta_limit(features, index, theta=theta) if flat else 1.0
        below = f" below {limit:.6g}" if np.delete(eta, index).max() >= limit else ""
        if limit:
            return f"at these rates. Lower the other classes' eta{below}."
        cure = "change the kernel, or fit one class against one"
        return f"at any rates. The limit of eta is 0, as its mean lies among the others': {cure}."

    return Solved(_planes(features, index, solver, theta, [eta])[0], remedy)


def fit_multiclass_twin_socp(
    X: ArrayLike,
    y: ArrayLike,
    *,
    theta: ArrayLike | None = None,
    eta: ArrayLike | None = None,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: Array | None = None,
) -> MulticlassModel:
    """Fit Twin SOCP-SVM to two or more classes.

    With two it is `fit_twin_socp`, but for the order of the planes and the sign of one: here
    planes and parameters follow the sorted labels.

    Parameters
    ----------
    X, y, kernel, landmarks, rank, max_gb, sample_weight, class_weight
        As in `fit_twin_socp`, with any number of labels.
    theta
        The ridge, above 0: one number, or one for each class's plane.
    eta
        The rate, between 0 and 1: one number, one for each class, or a table whose entry
        ``[k, j]`` is class j's rate against plane k.
    solver
        ``"cvxopt"`` for ``conelp``, or ``"numpy"`` for Newton's method, which leaves to ``conelp``
        only what it cannot certify, such as a collapse.
    threshold
        As in `fit_svm`, but with a number for each class, which is taken off that class's score.

    Returns
    -------
    MulticlassModel
        Its ``dual`` holds, for each plane, the nearest point ``z`` of the others' hull.

    Warns
    -----
    DegenerateModelWarning
        If that hull holds the class's shrunk mean. The class is then not predicted.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> X, y, X_test, y_test = rt.holdout(*rt.load_dataset("wine"))
    >>> model = rt.fit_multiclass_twin_socp(X, y)
    >>> model.w.shape, model.gap < 1e-6, rt.balanced_accuracy(y_test, model.predict(X_test)) > 0.9
    ((3, 13), True, True)
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        landmarks=landmarks,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    model = fit(MULTICLASS_TWIN_SOCP, X, y, {"theta": theta, "eta": eta}, options)
    return cast(MulticlassModel, model)


def multiclass_twin_socp_eta_limit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    theta: ArrayLike | None = None,
    kernel: Kernel | None = None,
    landmarks: ArrayLike | None = None,
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> Array:
    """Return, for each plane, the common rate of the other classes at which it collapses.

    If some columns add up to a constant, it is the rate at which the surface becomes constant.

    Returns
    -------
    ndarray
        It is 1 for a plane that never does. In `fit_multiclass_twin_socp`,
        ``eta=share * limits[:, None]`` gives each plane a share of its own limit.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> rt.multiclass_twin_socp_eta_limit(*rt.load_dataset("iris")).round(2)
    array([0.99, 0.6 , 0.95])
    """
    options = Options(kernel=kernel, rank=rank, landmarks=landmarks, max_gb=max_gb)
    return np.array(limits(MULTICLASS_TWIN_SOCP, X, y, {"theta": theta}, options))


MULTICLASS_TWIN_SOCP = Formulation(
    function=fit_multiclass_twin_socp,
    planes="one for each class",
    parameters=[
        _ClassParameter("theta"),
        _ClassParameter(
            "eta", FRACTION, Ratio("eta_ratio", FRACTION, class_eta_limit), has_units=False, axes=2
        ),
    ],
    candidates=_candidates,
    representation=Representation(copies=24, moments_only=True, kernel_columns=True),
    solve=_solve,
    sweep=_sweep,
    limit=class_eta_limit,
    model_class=MulticlassModel,
)

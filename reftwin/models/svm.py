"""The soft-margin SVM and Pin-SVM, of which it is the case τ = 0."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import EPS, RTOL, Array
from ..core.data import ALL_ROWS, ClassWeight, Data
from ..core.features import Features
from ..core.options import MAX_GB, Options
from ..core.progress import reporter
from ..fitting.box_dual import Collapse, PenaltyDual, basic_solution
from ..fitting.fit import fit, limits
from ..fitting.formulation import Formulation, Solved
from ..fitting.hulls import balance
from ..fitting.losses import SLOPES, STRETCHES, pinball, quantile
from ..fitting.parameter import Candidates, Parameter, Setting
from ..fitting.representation import Representation
from ..fitting.sweep import solve_in_groups
from ..kernels import Kernel
from ..planes import Model, Plane, relative_gap
from ..solvers.active_set import Stop
from ..solvers.box_qp import BoxQP, BoxSolution


class Dual(PenaltyDual):
    """The dual in ``x = yα``: ``min ½x'Kx - y'x`` with ``sum(x) = 0`` and ``-τC <= yx <= C``.

    Given ``C``, the value that moves is ``τ``. Otherwise it is ``C``, and ``τ`` is 0. Each row's
    bounds are multiplied by its weight.
    """

    def __init__(self, features: Features, C: float | None = None) -> None:
        self.features = features
        self.C = C
        self.y = y = 2.0 * features.data.labels - 1
        self.weights = features.data.weights
        # As sum(x) = 0, moving the origin to the mean changes nothing, and it saves digits.
        self.problem = features.with_matrix(BoxQP(-y, y, y, total=0.0), ALL_ROWS, ALL_ROWS)

    def _C_and_tau(self, value: float) -> tuple[float, float]:
        return (value, 0.0) if self.C is None else (self.C, value)

    def at(self, value: float) -> BoxQP:
        C, tau = self._C_and_tau(value)
        far = C * self.weights * self.y
        ends = -tau * far, far
        return self.problem._replace(lower=np.minimum(*ends), upper=np.maximum(*ends))

    def plane(self, value: float, solution: BoxSolution | None) -> Solved:
        C, tau = self._C_and_tau(value)
        y = self.y
        rows = self.features.rows
        if solution is None:
            alpha = C * np.maximum(self.collapse.weights, -tau * self.weights)
            solution = BoxSolution(y * alpha, np.zeros(rows.shape[1]))
        x = solution.x
        normal = x if self.problem.F is None else x @ self.problem.F
        dual = float(y @ x) - self.features.length(normal) ** 2 / 2
        w = normal if solution.u is None else solution.u
        norm = self.features.length(w)
        g = rows @ w
        m2, m1 = self.features.data.sizes
        rank = (m2 + tau * m1) / (1 + tau)

        def rescaled(t: float) -> tuple[float, float, float]:
            b = -quantile(t * g - y, self.weights, rank)  # the best offset for the normal tw
            loss = float(pinball(1 - y * (t * g + b), self.weights, tau))
            return (t * norm) ** 2 / 2 + C * loss, t, b

        def remedy(_: bool) -> str:
            if norm:
                cure = "Raise C, lower tau" if tau else "Raise C"
                return f"at C = {C:g}. {cure}, or use a more flexible kernel."
            limit = self.collapse.value
            cure = f"Lower tau below {limit:.5g}, or use" if limit else "No C helps: use"
            return f"for every C > 0, so all rows get one label. {cure} a more flexible kernel."

        primal, t, b = min(map(rescaled, STRETCHES))
        gap = relative_gap(primal, dual)
        return Solved(Plane(t * w, b, t * norm, y * x, primal, dual, gap), remedy)

    def flat_cost(self, value: float) -> float:
        C, _ = self._C_and_tau(value)
        return 2 * C * float(self.features.data.sizes.min())

    @cached_property
    def collapse(self) -> Collapse:
        """At ``w = 0``, whatever ``C``, the smaller class has ``α / C = 1``.

        Write the larger's as ``1 - (1 + τ) s`` with ``0 <= s <= 1``. Then ``(1 + τ) Σ s`` is that
        class's excess of rows, and ``s`` must balance it at ``Σ y_i x_i / Σ y_i``. So the largest
        ``Σ s`` gives the least τ. Equal classes have ``s = 0``, and must share their mean.
        With weights, ``α``, ``s`` and the rows count so many times.
        """
        rows = self.features.rows
        signed = self.y * self.weights
        excess = abs(signed.sum())
        larger = self.y == np.sign(signed.sum())
        alpha = self.weights.copy()
        tau = np.inf
        if excess <= RTOL * self.weights.min():  # balanced weights leave some rounding
            one = self.y > 0
            z = balance(rows[one], self.weights[one], self.features.mean(rows, ~one))
            whole = z is not None and z.sum() > self.weights[one].sum() * (1 - RTOL)
            tau = 0.0 if whole else np.inf
        else:
            s = balance(rows[larger], self.weights[larger], signed @ rows / signed.sum())
            if s is not None:
                tau = float(excess / s.sum() - 1)
                alpha[larger] -= (1 + tau) * s
        if tau < RTOL:
            return Collapse(0.0, alpha)
        return Collapse(np.inf if self.C is None or tau > 1 + RTOL else min(tau, 1.0), alpha)

    def start(self) -> tuple[Array, Stop]:
        if self.C is None:  # all rows of a class tie, and the events that break the tie solve a QP
            return np.zeros(len(self.y)), None
        x = basic_solution(self.at(0.0), report=reporter()).x
        rounding = 16 * EPS * self.C**2 * self.weights**2 @ self.problem.diagonal()  # of |w|²
        return x, lambda squared: squared <= rounding


def _solve_hinge(features: Features, index: int, solver: str, *, C: float) -> Solved:
    return Dual(features).solved(C, solver)


def _sweep_hinge(features: Features, index: int, *, C: list[float]) -> list[Plane]:
    return Dual(features).sweep(C)


def _solve_pinball(features: Features, index: int, solver: str, *, C: float, tau: float) -> Solved:
    return Dual(features, C).solved(tau, solver)


def _sweep_pinball(
    features: Features, index: int, *, C: list[float], tau: list[float]
) -> list[Plane | None]:
    return solve_in_groups(lambda C, slopes: Dual(features, C).sweep(slopes), C, tau)


def _hinge_candidates(data: Data, index: int, given: Setting) -> Candidates:
    return {"C": [1.0, 2.0**-5, 2.0**5]}


def _pinball_candidates(data: Data, index: int, given: Setting) -> Candidates:
    return {**_hinge_candidates(data, index, given), "tau": [0.5, 0.05]}


def _tau_limit(features: Features, index: int, *, C: float) -> float:
    return Dual(features, C).collapse.value


def pin_svm_tau_limit(
    X: ArrayLike,
    y: ArrayLike,
    *,
    kernel: Kernel | None = None,
    rank: int | None = None,
    max_gb: float = MAX_GB,
) -> float:
    """Return the τ at and above which `fit_pin_svm` collapses, whatever ``C``.

    Returns
    -------
    float
        It is 0 if `fit_svm` collapses too, and infinite if no τ up to 1 does.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> round(rt.pin_svm_tau_limit([[0], [3], [3], [3.6]], [1, 1, 1, 0]), 4)
    0.2
    """
    (limit,) = limits(PIN_SVM, X, y, {"C": 1.0}, Options(kernel=kernel, rank=rank, max_gb=max_gb))
    return limit


def fit_pin_svm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    C: float | None = None,
    tau: float | None = None,
    kernel: Kernel | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit the SVM with the pinball loss.

    With ``u_i = 1 - y_i f(x_i)``, the problem and its dual are::

        min ½|w|² + C Σ max(u_i, -τ u_i)
        max Σ α_i - ½ |Σ α_i y_i φ(x_i)|²    with  Σ α_i y_i = 0,  -τC <= α_i <= C

    Parameters
    ----------
    X, y, C, kernel, solver, rank, max_gb, sample_weight, class_weight, threshold
        As in `fit_svm`.
    tau
        The slope of the loss beyond the margin, from 0 (the hinge loss) to 1.

    Returns
    -------
    Model
        As in `fit_svm`.

    Warns
    -----
    DegenerateModelWarning
        If ``tau`` is at or above `pin_svm_tau_limit`, or as in `fit_svm`.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> model = rt.fit_pin_svm([[0], [1], [3], [4]], [0, 0, 1, 1], C=10.0, tau=1.0)
    >>> model.w.round(4), round(model.b, 4)
    (array([0.5]), -1.0)
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(PIN_SVM, X, y, {"C": C, "tau": tau}, options)


def fit_svm(
    X: ArrayLike,
    y: ArrayLike,
    *,
    C: float | None = None,
    kernel: Kernel | None = None,
    solver: str = "numpy",
    rank: int | None = None,
    max_gb: float = MAX_GB,
    sample_weight: ArrayLike | None = None,
    class_weight: ClassWeight = None,
    threshold: float | None = None,
) -> Model:
    """Fit the soft-margin SVM, (1) and (2) of Maldonado et al. (2016).

    The problem and its dual are::

        min ½|w|² + C Σ max(0, 1 - y_i f(x_i))
        max Σ α_i - ½ |Σ α_i y_i φ(x_i)|²    with  Σ α_i y_i = 0,  0 <= α_i <= C

    Parameters
    ----------
    X, y
        Rows of shape (m, n), and their labels, of any two values.
    C
        The penalty on a unit of slack, above 0. Here and in every fit, a number that is left out
        is chosen by validation, and so is a scaling of the columns unless a number in their units
        is given: see `Model.chosen` and `Model.scaling`. Without ``C``, the default
        ``class_weight`` is ``"balanced"``.
    kernel
        ``None`` for the linear model, or a function ``(X, Z) -> K`` such as `Gaussian`.
    solver
        ``"numpy"`` for the package's own methods, ``"cvxopt"`` for CVXOPT's ``qp``.
    rank
        Replace the kernel by one of at most this rank, so that no Gram matrix is formed. The model
        keeps only so many rows, and reports its ``residual_trace``. See `fit_feature_map`.
    max_gb
        A fit that would need more gigabytes is refused. If it leaves a number out, it first
        tries a ``rank`` in place of an exact kernel.
    sample_weight
        How many copies of each row to count: a number of at least 0 for each. A row of weight 0
        is dropped, and has no entry in ``dual`` or ``basis``.
    class_weight
        A dictionary from labels to factors on their rows' weights, or ``"balanced"`` for the
        factors that make the classes the same size. If they leave the sizes uneven, and a number
        of the model and ``threshold`` are left out, the fit balances the classes and chooses the
        threshold for those sizes.
    threshold
        The decision value above which a row gets ``classes[1]``, in place of 0. It moves no plane,
        and ``decision_function`` subtracts it.

    Returns
    -------
    Model
        One plane. ``dual`` is α, of shape (m,). Where the best ``b`` is an interval, ``b`` is its
        midpoint.

    Warns
    -----
    DegenerateModelWarning
        If every training row gets one label. With ``w = 0`` that is the sign of ``b``.

    Raises
    ------
    ValueError
        If an argument is not valid, or the work would need more than its limit of memory.
    RuntimeError
        If the solver cannot certify its result.

    Examples
    --------
    >>> import reftwin as rt
    >>> model = rt.fit_svm([[0], [1], [3], [4]], ["no", "no", "yes", "yes"], C=10.0)
    >>> model.w.round(4), round(model.b, 4), model.predict([[2.5]]).tolist()
    (array([1.]), -2.0, ['yes'])
    """
    options = Options(
        kernel=kernel,
        rank=rank,
        solver=solver,
        max_gb=max_gb,
        sample_weight=sample_weight,
        class_weight=class_weight,
        threshold=threshold,
    )
    return fit(SVM, X, y, {"C": C}, options)


SVM = Formulation(
    function=fit_svm,
    planes=1,
    parameters=[Parameter("C")],
    candidates=_hinge_candidates,
    balanced_without="C",
    representation=Representation(copies=6),
    solve=_solve_hinge,
    sweep=_sweep_hinge,
)

PIN_SVM = Formulation(
    function=fit_pin_svm,
    planes=1,
    parameters=[Parameter("C"), Parameter("tau", SLOPES, has_units=False)],
    candidates=_pinball_candidates,
    balanced_without="C",
    representation=SVM.representation,
    solve=_solve_pinball,
    sweep=_sweep_pinball,
    limit=_tau_limit,
)

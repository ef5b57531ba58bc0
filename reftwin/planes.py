"""Fitted models: one plane or two, the certificate of each, and the rules that classify."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .arrays import EPS, Array, Integers, Labels, Mask
from .core.inputs import Columns, by_name, check_rows
from .core.scaling import Scaling
from .kernels import Kernel, evaluate

#: No fit returns a plane whose relative duality gap is larger than this.
LARGEST_GAP = 1e-4

Rule = Literal["nearest", "sum"]


@dataclass(frozen=True, eq=False)
class Plane:
    """The solution of one optimisation problem, with its certificate.

    Attributes
    ----------
    w, b
        The surface ``f(x) = w'x + b``, or ``k(x, basis) w + b`` with a kernel.
    norm
        The length of the plane's normal, by which distances are divided; 0 if it has collapsed.
    dual
        The dual solution. Each ``fit_`` function says what it holds.
    primal_value, dual_value
        The two objectives at these points. The optimum lies between them.
    gap
        Their difference, relative to the optimum.
    width
        How far rounding may move a distance to the plane. Only Pin-TSVM allows for any.

    Examples
    --------
    >>> import numpy as np
    >>> import reftwin as rt
    >>> (plane,) = rt.fit_svm([[0], [4]], [0, 1], C=1.0).planes
    >>> np.round([plane.norm, plane.primal_value, plane.dual_value], 6)
    array([0.5  , 0.125, 0.125])
    """

    w: Array
    b: float
    norm: float
    dual: Array
    primal_value: float
    dual_value: float
    gap: float
    width: float = 0.0

    def __post_init__(self) -> None:
        check_gap(self.gap)

    def with_surface(self, w: Array, b: float, norm: float, dual: Array) -> "Plane":
        """Return the same solution in other coordinates, with the same certificate."""
        return Plane(w, b, norm, dual, self.primal_value, self.dual_value, self.gap, self.width)


def check_gap(gap: float) -> None:
    """Refuse a solution whose relative duality gap certifies too little."""
    if not gap <= LARGEST_GAP:
        raise RuntimeError(
            f"The solver stopped with a relative duality gap of {gap:.1e}. Scale the features to "
            "[-1, 1], use less extreme parameters, or try the other solver."
        )


def relative_gap(primal: float, dual: float) -> float:
    """Return ``|primal - dual|`` over the larger objective."""
    return float(abs(primal - dual) / max(abs(primal), abs(dual)))


def normal_length(w: Array, K: Array | None = None) -> float:
    """Return ``|w|``, or ``sqrt(w'Kw)`` with a Gram matrix; it is 0 only if ``w`` is."""
    if K is None:
        return float(np.linalg.norm(w))
    rounding = EPS * K.diagonal().max() * (w @ w)
    return float(np.sqrt(max(w @ K @ w, rounding)))


def nearest_plane(f: Array, norms: Array) -> Array:
    """The distance to plane 2 less that to plane 1, from surfaces ``f`` of shape (rows, 2).

    Returns
    -------
    ndarray
        A collapsed plane is infinitely far away: the value is then +1 if only plane 1 is left, -1
        if only plane 2 is, and 0 if neither is.

    Examples
    --------
    >>> import numpy as np
    >>> from reftwin.planes import nearest_plane
    >>> nearest_plane(np.array([[1.0, -6.0]]), norms=np.array([1.0, 2.0]))
    array([2.])
    """
    if not norms.all():
        return np.full(len(f), np.sign(norms[0]) - np.sign(norms[1]))
    return np.abs(f[:, 1]) / norms[1] - np.abs(f[:, 0]) / norms[0]


def signed_sum(f: Array, norms: Array) -> Array:
    """The sum of the signed distances to both planes, from surfaces ``f`` of shape (rows, 2).

    Returns
    -------
    ndarray
        A collapsed plane's term is zero.

    Examples
    --------
    >>> import numpy as np
    >>> from reftwin.planes import signed_sum
    >>> signed_sum(np.array([[1.0, -6.0]]), norms=np.array([1.0, 2.0]))
    array([-2.])
    """
    return (f / np.where(norms > 0, norms, np.inf)).sum(axis=1)


def class_numbers(scores: Array) -> Integers:
    """Return each row's position in ``classes``: by its score's sign, or its first best score."""
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def is_constant(f: Array) -> Mask:
    """Say whether each column of surfaces varies by at most ten times a solver's error."""
    low, high = f.min(axis=0), f.max(axis=0)
    return high - low <= 1e-4 * np.abs(high)


def _one_or_all(values: list[float]) -> float | Array:
    return values[0] if len(values) == 1 else np.array(values)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted classifier: one plane, or the two of a twin.

    ``w``, ``b``, ``dual``, ``primal_value``, ``dual_value`` and ``collapsed`` are those of the
    one `Plane`. A twin has one of each for each plane, plane 1 first.

    Attributes
    ----------
    classes
        The two labels, sorted. ``classes[1]`` is class 1, the positive class.
    planes
        The solution and certificate of each problem.
    kernel, basis
        The kernel and the rows that ``w`` has coefficients for; ``None`` in a linear model.
    rule
        How a twin decides: by the ``"nearest"`` plane, or by the ``"sum"`` of signed distances.
    residual_trace
        With a ``rank``, the share of the Gram matrix's trace that is left out; else ``None``. The
        objectives and the gap are then those of the low-rank problem.
    scaling
        The map that the fit chose for the columns, or ``None``. Every method applies it, and ``w``,
        ``b`` and ``basis`` are in its units.
    chosen
        The keywords that the fit chose. With them, and the rest of the caller's own, a fit on
        ``scaling(X)`` gives the same planes, and chooses nothing.
    columns
        The names of the training columns, or ``None``. A DataFrame's are matched to them by name.
    threshold
        What `decision_function` subtracts from the rule's value. It is 0 unless given or chosen.

    Examples
    --------
    >>> import reftwin as rt
    >>> model = rt.fit_svm([[0], [4]], ["no", "yes"], C=1.0)
    >>> model.decision_function([[1], [6]]).round(6), model.predict([[1], [6]]).tolist()
    (array([-0.5,  2. ]), ['no', 'yes'])
    """

    classes: Labels
    planes: tuple[Plane, ...]
    kernel: Kernel | None = None
    basis: Array | None = None
    rule: Rule = "nearest"
    residual_trace: float | None = None
    chosen: dict[str, object] = field(default_factory=dict)
    scaling: Scaling | None = None
    columns: Columns = None
    threshold: float | Array = 0.0

    def __post_init__(self) -> None:
        # A copy, so that the model outlives changes to the caller's array.
        object.__setattr__(self, "basis", None if self.kernel is None else np.array(self.basis))

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update({"chosen": {}} | state)  # formats 1 and 2 do not store it

    @property
    def w(self) -> Array:
        """One weight for each feature; with a kernel, for each row of ``basis``."""
        return self.planes[0].w if len(self.planes) == 1 else np.array([p.w for p in self.planes])

    @property
    def b(self) -> float | Array:
        """The offset."""
        return _one_or_all([plane.b for plane in self.planes])

    @property
    def dual(self) -> Array | tuple[Array, ...]:
        """The dual solution; a tuple of two for a twin."""
        return self.planes[0].dual if len(self.planes) == 1 else tuple(p.dual for p in self.planes)

    @property
    def primal_value(self) -> float | Array:
        """The primal objective at ``w`` and ``b``."""
        return _one_or_all([plane.primal_value for plane in self.planes])

    @property
    def dual_value(self) -> float | Array:
        """The dual objective at ``dual``."""
        return _one_or_all([plane.dual_value for plane in self.planes])

    @property
    def collapsed(self) -> bool | Mask:
        """Whether the optimum has ``w = 0``."""
        return _one_or_all([plane.norm for plane in self.planes]) == 0

    @property
    def gap(self) -> float:
        """The relative duality gap; of a twin, the larger of its two."""
        return max(plane.gap for plane in self.planes)

    def plane_name(self, index: int) -> str:
        """Return what a message calls ``planes[index]``."""
        return "The plane" if len(self.planes) == 1 else f"Plane {index + 1}"

    def plane_of_class(self, position: int) -> int:
        """Return the index of the plane that belongs to ``classes[position]``."""
        return 0 if len(self.planes) == 1 else 1 - position

    def surfaces(self, X: ArrayLike) -> Array:
        """Return ``f(x) = w'φ(x) + b``, unnormalised: (rows, 2) for a twin, else (rows,)."""
        w = self.w.T
        width = len(w) if self.basis is None else self.basis.shape[1]
        rows = check_rows(by_name(X, self.columns), width)
        rows = rows if self.scaling is None else self.scaling.of_checked(rows)
        if self.kernel is None or self.basis is None:
            return rows @ w + self.b
        step = 1 + 2**20 // len(w)  # 8 MB of kernel at a time
        blocks = (rows[start : start + step] for start in range(0, len(rows) or 1, step))
        return np.concatenate([evaluate(self.kernel, x, self.basis) @ w for x in blocks]) + self.b

    def decision_function(self, X: ArrayLike) -> Array:
        """Return a finite score for each row; above 0 means ``classes[1]``.

        It is the surface itself for one plane, and `nearest_plane` or `signed_sum` for two, less
        the ``threshold``. A twin's score is exactly 0, a tie, within the sum of the planes' widths.
        """
        return self.scores_of(self.surfaces(X))

    def scores_of(self, f: Array) -> Array:
        """Return the `decision_function` of rows whose `surfaces` are known."""
        if len(self.planes) == 1:
            return f - self.threshold
        rule = nearest_plane if self.rule == "nearest" else signed_sum
        score = rule(f, np.array([plane.norm for plane in self.planes])) - self.threshold
        score[np.abs(score) <= self.planes[0].width + self.planes[1].width] = 0.0
        return score

    def predict(self, X: ArrayLike) -> Labels:
        """Return a label for each row, in the caller's labels. A tie goes to ``classes[0]``."""
        return self.classes[class_numbers(self.decision_function(X))]

    def __repr__(self) -> str:
        parts = [
            f"classes={self.classes.tolist()}",
            f"planes={len(self.planes)}",
            f"kernel={self.kernel}",
            f"gap={self.gap:.1e}",
        ]
        if self.residual_trace is not None:
            parts[-1] += f" for the low-rank problem, residual_trace={self.residual_trace:.1e}"
        if np.any(self.threshold) and "threshold" not in self.chosen:
            parts.append(f"threshold={_rounded(self.threshold)}")
        if self.chosen:
            shown = (f"{name}={_rounded(value)}" for name, value in self.chosen.items())
            parts.append(f"chosen: {', '.join(shown)}")
        if self.scaling is not None:
            centre = _rounded(self.scaling.centre)
            parts.append(f"scaling: (x - {centre}) / {_rounded(self.scaling.half_range)}")
        return f"Model({', '.join(parts)})"


def _rounded(value: object) -> str:
    """Write numbers with four digits, and only the ends of a long list of them."""
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "fi":
        return repr(value)
    text = np.array2string(
        numbers, separator=", ", threshold=6, edgeitems=2, formatter={"float": "{:.4g}".format}
    )
    return " ".join(text.split())

"""The score above which a row gets class 1: given, or placed where the weighted errors are least.

Some problems hold no class sizes, and others collapse when one class weighs much more. So an
untuned fit balances the classes, and makes a heavy one win the doubtful rows by a threshold.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..arrays import Array
from ..core.data import Data
from ..core.errors import SILENT, DegenerateModelWarning, warn
from ..core.parameters import FINITE, check_number
from ..planes import Model
from .diagnosis import find_faults

#: The least slope of the log odds, for scores of spread 1. It keeps a useless score's threshold
#: finite, and on the side of the heavy class.
_LEAST_SLOPE = 1e-3


def check_threshold(value: object, shape: tuple[int, ...]) -> float | Array:
    """Return a threshold in the shape of one row's decision values."""
    if not shape:
        return check_number("threshold", value, FINITE)
    entries = np.asarray(value, dtype=object)
    if entries.shape != shape:
        raise ValueError(f"threshold must have a number for each of the {shape[0]} classes.")
    return np.array([check_number("threshold", entry, FINITE) for entry in entries])


def cheapest_threshold(scores: Array, sample: Data, sizes: Array) -> float | Array:
    """Return the threshold with the fewest errors, if the classes have these weighted sizes.

    Suppose that class k, had all the same size, would have a probability in proportion to
    ``exp(slope * score_k + offset_k)``. Its size multiplies that, and the likeliest class wins.
    """
    table = np.c_[np.zeros(len(scores)), scores] if scores.ndim == 1 else scores
    unit = table.std() or 1.0
    slope, offsets = _logistic_fit(table / unit, sample)
    each = -unit / slope * (offsets + np.log(sizes))
    return float(each[1] - each[0]) if scores.ndim == 1 else each - each.min()


def _logistic_fit(table: Array, sample: Data) -> tuple[float, Array]:
    """Return the likeliest slope and offsets, with the same weight on each class."""
    classes = table.shape[1]
    shares = sample.weights / sample.sizes[sample.labels]
    # Laplace's rule of succession leaves each label a doubt, so that the slope stays finite. All
    # classes share one count of rows, the harmonic mean, or the doubt would fall on a small one.
    count = 1 / np.mean(1 / np.bincount(sample.labels))
    targets = (count * np.eye(classes)[sample.labels] + 1) / (count + classes)

    def loss(x: Array) -> tuple[float, Array]:
        logs = log_softmax(x[0] * table + x[1:], axis=1)
        errors = shares[:, None] * (np.exp(logs) - targets)
        gradient = np.r_[np.vdot(errors, table), errors.sum(axis=0)]
        return -shares @ (targets * logs).sum(axis=1), gradient

    start = np.r_[1.0, np.zeros(classes)]
    bounds = [(_LEAST_SLOPE, None)] + [(None, None)] * classes
    x = minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    return x[0], x[1:]


def with_threshold(model: Model, threshold: float | Array | None, data: Data) -> Model:
    """Return the model with this threshold, and warn if all the rows then get one label."""
    if threshold is None or not np.any(threshold):
        return model
    model = replace(model, threshold=threshold)
    for fault in [] if SILENT.get() else find_faults(model, data):
        if not fault.flat:
            warn(
                f"{fault.text} at threshold = {np.round(threshold, 6)}. Put it among the decision "
                "values of the fit without it or, if it was chosen, make class_weight more even.",
                DegenerateModelWarning,
            )
    return model

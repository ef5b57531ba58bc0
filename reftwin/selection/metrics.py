"""The formulas of the scores that need no other library."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Integers, Labels, Mask
from ..core.inputs import check_labels, distinct_labels


class Counts(NamedTuple):
    """For each of the ``classes``: its rows, those of them labelled right, and all so labelled.

    The classes are the last axis. Any axes before it run over models that are scored at once.
    """

    classes: Labels
    sizes: Integers
    right: Integers
    chosen: Integers


def count_labels(y: ArrayLike, predicted: ArrayLike) -> Counts:
    """Count predicted labels against the true ones, for each class in ``y``."""
    labels, predicted = _check_predicted(y, predicted)
    classes = distinct_labels(labels)
    return Counts(
        classes,
        sizes=np.array([np.sum(labels == k) for k in classes]),
        right=np.array([np.sum(predicted[labels == k] == k) for k in classes]),
        chosen=np.array([np.sum(predicted == k) for k in classes]),
    )


def positive_class(classes: Labels) -> int:
    """Return which of two sorted labels is positive: 1, as in scikit-learn, or else the larger."""
    return 0 if classes.tolist()[0] == 1 else 1


def _mean_recall(counts: Counts) -> Array:
    return (counts.right / counts.sizes).sum(axis=-1) / len(counts.classes)


def _accuracy(counts: Counts) -> Array:
    return counts.right.sum(axis=-1) / counts.sizes.sum()


def _gmean(counts: Counts) -> Array:
    return (counts.right / counts.sizes).prod(axis=-1) ** (1 / len(counts.classes))


def _precision(counts: Counts) -> Array:
    return (counts.right / np.maximum(counts.chosen, 1))[..., positive_class(counts.classes)]


def _recall(counts: Counts) -> Array:
    return (counts.right / counts.sizes)[..., positive_class(counts.classes)]


def _f1(counts: Counts) -> Array:
    return (2 * counts.right / (counts.sizes + counts.chosen))[..., positive_class(counts.classes)]


def _roc_auc(values: Array, positive: Mask) -> float:
    """The share of pairs of a positive and a negative row that are in order; a tie counts half."""
    high = values[positive]
    low = np.sort(values[~positive])
    twice = low.searchsorted(high, "left").sum() + low.searchsorted(high, "right").sum()
    return float(twice / (2 * len(high) * len(low)))


def _average_precision(values: Array, positive: Mask) -> float:
    """The mean, over the positive rows, of the precision with the threshold at that row."""
    high = np.sort(values[positive])
    right = len(high) - high.searchsorted(high)
    chosen = len(values) - np.sort(values).searchsorted(high)
    return float(np.mean(right / chosen))


OF_COUNTS: dict[str, Callable[[Counts], Array]] = {
    "balanced_accuracy": _mean_recall,
    "accuracy": _accuracy,
    "gmean": _gmean,
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
}
OF_RANKS: dict[str, Callable[[Array, Mask], float]] = {
    "roc_auc": _roc_auc,
    "average_precision": _average_precision,
}


def balanced_accuracy(y: ArrayLike, predicted: ArrayLike) -> float:
    """Score predicted labels so that each class counts equally.

    Returns
    -------
    float
        The mean, over the classes in ``y``, of the share of each that was predicted.

    Raises
    ------
    ValueError
        If ``predicted`` holds scores, or labels of another type than ``y``.

    Examples
    --------
    >>> import reftwin as rt
    >>> rt.balanced_accuracy([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    return float(_mean_recall(count_labels(y, predicted)))


def _check_predicted(y: ArrayLike, predicted: ArrayLike) -> tuple[Labels, Labels]:
    """Return both as vectors. A class that ``y`` lacks is only a wrong label; a score is none."""
    predicted = np.ravel(predicted)
    labels = check_labels(y, len(predicted))
    classes = set(labels.tolist())
    given = set(predicted.tolist())
    none_match = len(classes) > 1 and not classes & given
    for value in given - classes:
        is_score = isinstance(value, bool) or (isinstance(value, float) and not value.is_integer())
        if none_match or is_score or isinstance(value, str) != isinstance(labels[0], str):
            raise ValueError(
                f"predicted holds {value!r}, and y has labels such as {labels[:1].tolist()[0]!r}: "
                "pass labels of that type, as predict returns them, and not scores."
            )
    return labels, predicted

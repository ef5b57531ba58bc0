"""Choose what the caller left open: the scaling, the model's numbers, a rank and a threshold.

A full search would fit the noise of its folds. This one is a guard. It scores a few candidates by
cross-validation, and leaves the usual one only for another that is clearly better.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..arrays import RTOL, Array, Integers, Mask
from ..core.data import Data
from ..core.errors import InfeasibleError
from ..core.scaling import Scaling
from ..core.summaries import distinct_rows, lacks_width, range_scaling, standard_scaling
from ..kernels import Polynomial
from ..planes import Model, class_numbers
from .assembly import Assembled, assemble
from .problem import Problem
from .representation import landmark_rows
from .sweep import sweep_plane
from .threshold import cheapest_threshold, with_threshold

#: Fits a scaling to some training rows, or leaves them as they are.
Scaler = Callable[[Data], Scaling | None]

_FOLDS = 4

#: The candidates are scored on at most this many rows; with an exact kernel, on the second count.
_SAMPLE = 2000
_KERNEL_SAMPLE = 600

#: If the exact kernel is too large, it gets the first of these ranks that fits.
_RANKS = (300, 100, 30)

#: A label is in use if this share of some class gets it. A few stray rows do not make it so.
_IN_USE = 0.25

#: With fewer rows for each coefficient, a model is too sure of its own rows, and the held-out
#: decision values place its threshold. With more, its own serve better than the folds' models'.
_ROWS_A_COEFFICIENT = 10


class _Attempt(NamedTuple):
    """A candidate, and its decision values on the sample's rows as each was held out, or NaN."""

    problem: Problem
    held_out: Array


class _Fitted(NamedTuple):
    model: Model
    attempt: _Attempt


def leaves_a_choice(problem: Problem) -> bool:
    """Say whether a number of the model or of its kernel is left out."""
    return lacks_width(problem.options.kernel) or _lacks_a_number(problem)


def _lacks_a_number(problem: Problem) -> bool:
    return any(each.name not in problem.settings[0] for each in problem.formulation.parameters)


def needs_a_threshold(problem: Problem) -> bool:
    """Say whether the class weights favour a class, in a fit that chooses a number of the model."""
    options = problem.options
    sizes = problem.data.sizes
    favours = options.class_weight is not None and bool(np.ptp(sizes) > RTOL * sizes.max())
    return favours and options.threshold is None and _lacks_a_number(problem)


def choose(
    problem: Problem, solve: Callable[[Problem], Assembled], favoured: Array | None = None
) -> Model:
    """Return the best candidate that is of use. If none is, the best one says what is wrong.

    ``favoured`` has the weighted sizes of the classes, if the threshold is to be chosen for them.
    """
    problem = _within_memory(problem.with_usual_weights())
    to_range = range_scaling(problem.data)
    rows, weights = distinct_rows(problem.data, to_range.half_range)
    problem = _with_landmarks_among(problem, rows)
    sample = _sample(problem, rows, weights)
    attempts = _best_first(problem, sample, to_range)
    best = next(attempts)
    fitted = _first_of_use(chain([best], attempts), solve, sample.data)
    if fitted is None:
        return solve(best.problem).diagnosed(problem.options.threshold)
    model = fitted.model
    if favoured is None:
        return with_threshold(model, problem.options.threshold, problem.data)
    scores = fitted.attempt.held_out
    if len(rows) >= _ROWS_A_COEFFICIENT * model.w.shape[-1] or np.isnan(scores).any():
        scores = model.decision_function(sample.data.X)
    threshold = cheapest_threshold(scores, sample.data, favoured)
    model = replace(model, chosen=model.chosen | {"threshold": threshold})
    return with_threshold(model, threshold, problem.data)


def _first_of_use(
    attempts: Iterator[_Attempt], solve: Callable[[Problem], Assembled], sample: Data
) -> _Fitted | None:
    """Return the first model that has no fault and uses two labels, or else that has no fault.

    What served on the folds can still collapse on all the rows, or be infeasible there.
    """
    one_sided = None
    for attempt in attempts:
        try:
            assembled = solve(attempt.problem)
        except (InfeasibleError, RuntimeError):
            continue
        if not assembled.faults():
            if _uses_two_labels(assembled.model, sample):
                return _Fitted(assembled.model, attempt)
            one_sided = one_sided or _Fitted(assembled.model, attempt)
        del assembled  # or its features would be held beside the next attempt's
    return one_sided


def _uses_two_labels(model: Model, sample: Data) -> bool:
    given = class_numbers(model.decision_function(sample.X))
    shares = np.zeros((len(sample.classes),) * 2)  # of each class, with each label
    np.add.at(shares, (sample.labels, given), sample.weights / sample.sizes[sample.labels])
    return bool((shares.max(axis=0).round(12) >= _IN_USE).sum() > 1)


def _best_first(problem: Problem, sample: Problem, to_range: Scaling) -> Iterator[_Attempt]:
    """Yield the problem with each scaling and each candidate, in the order to try them in."""
    scalers = _scalers(problem)
    count = len(sample.candidates())
    order: Integers = np.arange(len(scalers) * count)
    held_out: Array = np.full(len(order), np.nan)
    if len(order) > 1 and np.bincount(sample.data.labels).min() >= _FOLDS:
        held_out = np.concatenate([_cross_validate(sample, scaler) for scaler in scalers])
        correct = np.array([_correct(scores, sample.data) for scores in held_out])
        order = _ranking(correct, sample.data)
    for position in order:
        scaler = scalers[position // count]
        scaling = to_range if scaler is range_scaling else scaler(problem.data)
        scaled = replace(problem, data=replace(problem.data, scaling=scaling))
        yield _Attempt(scaled.candidates()[position % count], held_out[position])


def _within_memory(problem: Problem) -> Problem:
    """Give an exact kernel a rank if it would pass ``max_gb``, and refuse what still does."""
    representation = problem.formulation.representation
    shape = problem.data.X.shape
    classes = len(problem.data.classes)
    options = problem.options
    if options.kernel is not None and options.rank is None and options.landmarks is None:
        shorter = [replace(options, rank=rank) for rank in _RANKS]
        fitting = (o for o in [options, *shorter] if representation.fits(shape, o, classes))
        options = next(fitting, shorter[-1])
    representation.check(shape, options, classes)
    return replace(problem, options=options)


def _with_landmarks_among(problem: Problem, rows: Integers) -> Problem:
    """Turn a count of landmarks into row numbers that do not depend on the order of the rows."""
    landmarks = problem.options.landmarks
    if landmarks is None or np.ndim(landmarks):
        return problem
    options = replace(problem.options, landmarks=rows[landmark_rows(landmarks, len(rows))])
    return replace(problem, options=options)


def _scalers(problem: Problem) -> list[Scaler]:
    """Return the scalings to try: none, if the caller gave something that is in X's units."""
    kernel = problem.options.kernel
    free_kernel = kernel is None or lacks_width(kernel) or isinstance(kernel, Polynomial)
    given = [problem.formulation.keywords[name] for name in problem.settings[0]]
    if free_kernel and not any(parameter.has_units for parameter in given):
        return [range_scaling, standard_scaling]
    return [lambda _: None]


def _sample(problem: Problem, rows: Integers, weights: Array) -> Problem:
    """Return the problem on these distinct rows, or on some that are spread evenly over each class.

    The weights keep the classes in proportion. Copies of a row are one row, so they share a fold.
    """
    data = problem.data
    options = problem.options
    exact = options.kernel is not None and options.rank is None and options.landmarks is None
    quota = max(_FOLDS, (_KERNEL_SAMPLE if exact else _SAMPLE) // len(data.classes))
    labels = data.labels[rows]
    parts = []
    for label in range(len(data.classes)):
        members = np.flatnonzero(labels == label)
        count = min(quota, len(members))
        parts.append(members[(2 * np.arange(count) + 1) * len(members) // (2 * count)])
    kept = np.concatenate(parts)
    sizes = np.bincount(labels[kept], weights[kept])
    factors = data.sizes / sizes * (sizes.sum() / data.sizes.sum())
    sample = problem.on_rows(rows[kept])
    weighed = replace(sample.data, sample_weight=weights[kept] * factors[labels[kept]])
    landmarks = None if options.landmarks is None else np.size(options.landmarks)
    options = replace(options, solver=problem.formulation.solvers[0], landmarks=landmarks)
    return replace(sample, data=weighed, options=options)


def _cross_validate(sample: Problem, scaler: Scaler) -> Array:
    """Return each candidate's decision values for each row, from the fold that holds it out."""
    fold = np.arange(len(sample.data.X)) % _FOLDS  # the rows are sorted by class and content
    parts = []
    for number in range(_FOLDS):
        train = sample.on_rows(np.flatnonzero(fold != number))
        train = replace(train, data=replace(train.data, scaling=scaler(train.data)))
        parts.append(_decision_values(train, sample.data.X[fold == number]))
    return np.concatenate(parts, axis=1)[:, fold.argsort(kind="stable").argsort()]


def _decision_values(train: Problem, X: Array) -> Array:
    """Return each candidate's decision values for these rows, or NaN if it cannot be solved."""
    formulation = train.formulation
    candidates = train.candidates()
    features = train.features()
    shape = len(candidates), len(X), *formulation.score_shape(train.data)
    scores = np.full(shape, np.nan)
    found = []
    for index in range(len(train.settings)):
        settings = [candidate.settings[index] for candidate in candidates]
        try:
            found.append(sweep_plane(formulation, features, index, settings, train.options.solver))
        except RuntimeError:  # the solver has run out of digits at this scaling
            return scores
    for position, each in enumerate(zip(*found, strict=True)):
        planes = [plane for plane in each if plane is not None]
        if len(planes) == len(each):
            scores[position] = assemble(formulation, features, planes).decision_function(X)
    return scores


def _correct(scores: Array, sample: Data) -> Mask:
    solved = ~np.isnan(scores).reshape(len(scores), -1).any(axis=1)
    return solved & (class_numbers(scores) == sample.labels)


def _ranking(correct: Mask, sample: Data) -> Integers:
    """Order the candidates by balanced accuracy, with the first ahead of all but clear winners.

    A clear winner leads it by more than one standard error of their paired difference.
    """
    classes = len(sample.classes)
    shares = sample.weights / sample.sizes[sample.labels] / classes
    differences = correct - correct[0].astype(float)
    members = sample.labels[:, None] == np.arange(classes)
    class_leads = differences * shares @ members * classes
    errors = np.linalg.norm((differences - class_leads[:, sample.labels]) * shares, axis=1)
    leads = class_leads.mean(axis=1).round(12)  # so that rounding breaks no tie
    tiers = np.where(leads > errors.round(12), 0, 2)
    tiers[0] = 1
    return np.lexsort((-leads, tiers))

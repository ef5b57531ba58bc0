"""Score a grid on one fold: a named model's planes in all pairs, any other one fit at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Integers, Labels, Mask
from ..core.errors import silenced
from ..core.scaling import fit_scaling
from ..fitting.keywords import Keywords, split_keywords
from ..fitting.parameter import Setting
from ..fitting.problem import Problem, check_problem
from ..fitting.sweep import sweep_plane
from ..planes import Plane, is_constant
from .axes import Grid
from .failures import MethodError, method_errors, skip
from .folds import Fold
from .frames import Rows, rescaled, take
from .methods import Fitted, on_rows
from .metrics import OF_COUNTS, Counts
from .plane_pairs import PairModel, PlanePairs
from .scoring import Score


class Search(NamedTuple):
    """What all the parts of one search have in common.

    With ``keep_going``, a setting that raises is skipped. Without, only an infeasible one is.
    """

    grid: Grid
    X: Rows
    y: Labels
    classes: Labels
    folds: list[Fold]
    scale: bool
    score: Score
    keep_going: bool


class Faults(NamedTuple):
    """Whether a plane is collapsed or constant; and, if not, whether all rows get one label."""

    flat: bool | Mask
    one_sided: bool | Mask


class FoldScores(NamedTuple):
    """The score of a setting, or of each swept one, and its faults on the training rows.

    ``skipped`` has a line for each setting that raised.
    """

    scores: float | Array
    faults: Faults
    skipped: Sequence[str] = ()


class _Solved(NamedTuple):
    """A plane at each setting, or ``None``, and a line for each setting that raised."""

    planes: Sequence[Plane | None]
    skipped: list[str]


def faults_of(model: Fitted, X: Rows) -> Faults:
    """Return the faults of a fitted model on the rows ``X``."""
    planes = getattr(model, "model_", model)  # the `Model` in one of our estimators
    surfaces = getattr(planes, "surfaces", None)
    for rows in X[:: 1 + len(X) // 16], X:  # as a rule, a few rows clear it
        flat = surfaces is not None and bool(np.any(is_constant(surfaces(rows.copy()))))
        one_sided = not flat and len(np.unique(model.predict(rows.copy()))) == 1
        if not flat and not one_sided:
            break
    return Faults(flat, one_sided)


def score_fold(number: int, keywords: Keywords, search: Search) -> FoldScores:
    """Fit on a fold's training rows with these keywords, and score on its test rows."""
    train, test = search.folds[number]
    rows, labels = take(search.X, train), search.y[train]
    scaling = fit_scaling(rows) if search.scale else None
    rows = rescaled(rows, scaling)
    held_out = rescaled(take(search.X, test), scaling)
    given = on_rows(keywords, train)
    try:
        if search.grid.planes and (formulation := search.grid.method.formulation):
            with method_errors():
                problem = check_problem(formulation, rows, labels, *split_keywords(given))
            return _score_pairs(search, problem, keywords, held_out, search.y[test])
        with method_errors(), silenced():
            model = search.grid.method.fit(rows, labels, given)
            faults = faults_of(model, rows)
        return FoldScores(search.score(model, held_out, search.y[test], search.classes), faults)
    except MethodError as failure:
        line = skip(failure, keywords, search.keep_going)
        return FoldScores(np.nan, Faults(False, False), [line])


def _score_pairs(
    search: Search, problem: Problem, keywords: Keywords, X: Array, y: Labels
) -> FoldScores:
    """Solve each plane once at each of its settings, and score every pair on the rows ``X``."""
    planes = search.grid.planes
    given = [
        fixed | plane.settings[0] for fixed, plane in zip(problem.settings, planes, strict=True)
    ]
    problem = replace(problem, settings=given).with_usual_weights()
    formulation = problem.formulation
    data = problem.data
    with method_errors():
        features = problem.features()
    solved = []
    for index, plane in enumerate(planes):
        settings = plane.settings
        if len(settings[0]) < len(formulation.parameters):
            settings = [given[index] | each for each in settings]
            settings = [formulation.completions(data, index, each)[0] for each in settings]
        solve = partial(sweep_plane, formulation, features, index, solver=problem.options.solver)
        solved.append(_solve_or_skip(solve, settings, keywords, search.keep_going))
    found = [each.planes for each in solved]
    pairs = PlanePairs(found, formulation.rule, features, problem.options.threshold)
    i = planes[0].numbers
    j = planes[-1].numbers
    marks = pairs.marks(data.X, i, j)
    if search.score.of_counts:
        scores = OF_COUNTS[str(search.score.rule)](_count_pairs(pairs, X, y, i, j))
    else:
        sides = pairs.sides(X)
        scores = np.full(marks.infeasible.shape, np.nan)
        for position, (a, b) in enumerate(np.broadcast(i, j)):
            if not marks.infeasible.flat[position]:
                model = PairModel(pairs, a, b, X, sides)
                scores.flat[position] = search.score(model, X, y, search.classes)
    return FoldScores(
        scores=np.where(marks.infeasible, np.nan, scores),
        faults=Faults(marks.flat, marks.one_sided),
        skipped=[line for each in solved for line in each.skipped],
    )


def _solve_or_skip(
    solve: Callable[[list[Setting]], Sequence[Plane | None]],
    settings: list[Setting],
    keywords: Keywords,
    keep_going: bool,
) -> _Solved:
    """Solve the settings together. If that raises, solve them one by one, to lose only its own."""
    try:
        with method_errors():
            return _Solved(solve(settings), [])
    except MethodError as failure:
        if len(settings) == 1:
            return _Solved([None], [skip(failure, {**keywords, **settings[0]}, keep_going)])
    alone = [_solve_or_skip(solve, [setting], keywords, keep_going) for setting in settings]
    return _Solved([each.planes[0] for each in alone], [x for each in alone for x in each.skipped])


def _count_pairs(pairs: PlanePairs, X: Array, y: Labels, i: Integers, j: Integers) -> Counts:
    """Count the labels that each pair gives to the rows ``X``."""
    A = X[y == pairs.classes[1]]
    B = X[y == pairs.classes[0]]
    found = pairs.count(A, i, j)
    mistaken = pairs.count(B, i, j)
    right = np.array([len(B) - mistaken, found])
    chosen = np.array([len(X) - found - mistaken, found + mistaken])
    return Counts(  # stacked along the first axis, they are far quicker to sum over the classes
        pairs.classes,
        sizes=np.array([len(B), len(A)]),
        right=np.moveaxis(right, 0, -1),
        chosen=np.moveaxis(chosen, 0, -1),
    )

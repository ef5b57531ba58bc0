"""Carry out a checked search: score every setting on every fold, and refit the best."""

import time
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Mask
from ..core.errors import DegenerateModelWarning, InfeasibleError, warn
from ..core.scaling import Scaling, fit_scaling
from ..planes import Model
from .failures import MethodError, method_errors, skip
from .fold_scores import Search, faults_of, score_fold
from .frames import rescaled
from .methods import Fitted
from .tasks import Task, noted, run_all

#: Mean scores that differ by less than this are tied: they differ by the order of a sum.
_SAME_SCORE = 1e-12


class GridScores(NamedTuple):
    """The arrays of a `GridResult`, and a line for each setting that raised."""

    scores: Array
    collapsed: Mask
    one_sided: Mask
    skipped: list[str]


class Winner(NamedTuple):
    """The best setting's ``position`` in the grid, its mean score, and its refit on all rows."""

    position: tuple[int, ...]
    score: float
    model: Fitted
    scaling: Scaling | None
    fit_seconds: float


class Tuned(NamedTuple):
    """All the scores, and the winner unless no setting ran on every fold and on all rows."""

    found: GridScores
    winner: Winner | None


def tune(search: Search, executor: Executor | None = None, label: str | None = None) -> Tuned:
    """Score the grid, and refit its best setting that can be fitted on all the rows."""
    found = _score_grid(search, executor, label)
    means = np.array(found.scores.sum(axis=-1) / len(search.folds))
    while not np.isnan(top := np.fmax.reduce(means, axis=None)):
        first = (means >= top - _SAME_SCORE).argmax()
        best = tuple(map(int, np.unravel_index(first, means.shape)))
        keywords = search.grid.keywords_at(best)
        with noted(f"It happened in the refit on all rows, with {keywords}."):
            try:
                return Tuned(found, _refit(search, best, float(means[best])))
            except MethodError as failure:
                found.skipped.append(skip(failure, keywords, search.keep_going))
        means[best] = np.nan
    return Tuned(found, None)


def no_winner(skipped: list[str]) -> InfeasibleError:
    """Return the error for a grid with no feasible setting, in the model's own words if any."""
    why = skipped[0] if skipped else "Fit one to see why, and the limit of its parameter."
    return InfeasibleError(
        f"No setting of the grid is feasible on every fold and on all rows. {why}"
    )


def _score_grid(search: Search, executor: Executor | None, label: str | None) -> GridScores:
    parts = list(product(range(len(search.folds)), search.grid.slices()))
    tasks = [
        Task(
            partial(score_fold, number, each.keywords),
            shared=search,
            where=f"It happened on fold {number} of the search, with {each.keywords}.",
        )
        for number, each in parts
    ]
    scores = np.empty((*search.grid.shape, len(search.folds)))
    collapsed = np.empty(scores.shape, dtype=bool)
    one_sided = np.empty(scores.shape, dtype=bool)
    skipped = {}
    with closing(run_all(tasks, executor, label)) as results:
        for position, result in results:
            number, each = parts[position]
            scores[*each.part, number] = result.scores
            collapsed[*each.part, number] = result.faults.flat
            one_sided[*each.part, number] = result.faults.one_sided
            skipped[position] = result.skipped
    lines = dict.fromkeys(line for position in sorted(skipped) for line in skipped[position])
    return GridScores(scores, collapsed, one_sided, list(lines))


def _refit(search: Search, best: tuple[int, ...], score: float) -> Winner:
    """Fit the winner, and warn if it is useless, as our own models do by themselves."""
    keywords = search.grid.keywords_at(best)
    scaling = fit_scaling(search.X) if search.scale else None
    X = rescaled(search.X, scaling)
    with method_errors():
        start = time.perf_counter()
        model = search.grid.method.fit(X, search.y, keywords)
        seconds = time.perf_counter() - start
        is_ours = isinstance(getattr(model, "model_", model), Model)
        useless = not is_ours and any(faults_of(model, X))
    if useless:
        message = f"The best setting, {keywords}, gives a constant plane or only one label"
        warn(f"{message} on the training rows: widen the grid.", DegenerateModelWarning)
    return Winner(best, score, model, scaling, seconds)

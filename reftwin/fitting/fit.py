"""A fit, from the caller's arguments to a diagnosed model; and the limits of its parameters."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.features import Features
from ..core.moments import ClassMoments
from ..core.options import Options
from ..planes import Model
from .assembly import Assembled
from .chooser import choose, leaves_a_choice, needs_a_threshold
from .diagnosis import naming_dwarfing_column
from .formulation import Formulation
from .parameter import Numbers
from .problem import Problem, check_problem
from .ratios import without_ratios


def fit(
    formulation: Formulation, X: ArrayLike, y: ArrayLike, numbers: Numbers, options: Options
) -> Model:
    """Check the input, choose what it leaves open, solve each plane, and diagnose the model."""
    asked = check_problem(formulation, X, y, numbers, options)
    if not leaves_a_choice(asked):
        return _solve(asked, asked, asked.features()).diagnosed(asked.options.threshold)

    def solve(attempt: Problem) -> Assembled:
        return _solve(asked, attempt, attempt.features())

    if not needs_a_threshold(asked):
        return choose(asked, solve)
    even = check_problem(formulation, X, y, numbers, replace(options, class_weight="balanced"))
    return choose(even, solve, favoured=asked.data.sizes)


def fit_usual(
    formulation: Formulation, X: ArrayLike, y: ArrayLike, numbers: Numbers, options: Options
) -> Model:
    """Do as `fit` does, but on X as it is, with the first candidate for a number left out."""
    asked = check_problem(formulation, X, y, numbers, options)
    usual = asked.with_usual_weights().candidates()[0]
    return _solve(asked, usual, usual.features()).diagnosed(asked.options.threshold)


def fit_from_moments(
    formulation: Formulation, moments: ClassMoments, numbers: Numbers, options: Options
) -> Model:
    """Do as `fit_usual` does for a cone model, from the moments of two classes."""
    if not isinstance(moments, ClassMoments):
        given = type(moments).__name__
        raise ValueError(f"moments is a {given}: pass class_moments(X, y), or the sum of several.")
    moments.pair()  # which refuses any other number of classes
    options = formulation.check_options(options)
    features = formulation.representation.from_moments(moments)
    settings = formulation.settings(numbers, features.data)
    asked = Problem(formulation, features.data, settings, replace(options, kernel=features.kernel))
    return _solve(asked, asked.candidates()[0], features).diagnosed()


def limits(
    formulation: Formulation, X: ArrayLike, y: ArrayLike, numbers: Numbers, options: Options
) -> tuple[float, ...]:
    """Return each plane's limit of the model's last parameter, given the other ``numbers``."""
    assert formulation.limit is not None
    return check_problem(formulation, X, y, numbers, options).for_each_plane(formulation.limit)


def _solve(asked: Problem, problem: Problem, features: Features) -> Assembled:
    """Solve a problem that has every number, and record those that the caller did not give."""
    formulation = problem.formulation
    settings = []
    solved = []
    with naming_dwarfing_column(problem.data):
        for index, setting in enumerate(problem.settings):
            (plain,) = without_ratios(formulation, features, index, [setting])
            settings.append(plain)
            solved.append(formulation.solve(features, index, problem.options.solver, **plain))
    chosen = {
        parameter.name: parameter.joined([setting[parameter.name] for setting in settings])
        for parameter in formulation.parameters
        if parameter.name not in asked.settings[0]
    }
    for name, used in vars(replace(problem.options, kernel=features.kernel)).items():
        if used is not getattr(asked.options, name):
            chosen[name] = used
    if "landmarks" in chosen and asked.options.sample_weight is not None:
        kept = np.flatnonzero(asked.options.sample_weight)  # the caller counts the dropped rows too
        chosen["landmarks"] = kept[np.asarray(chosen["landmarks"])]
    return Assembled(formulation, features, solved, chosen)

"""The one description of a model. Fits, limits, paths, searches and estimators all read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

from ..core.data import Data
from ..core.options import Options
from ..planes import Model, Plane, Rule
from .parameter import Candidates, Numbers, Parameter, Setting
from .representation import Representation


class Solved(NamedTuple):
    """A plane, and the end of the warning for it if the model turns out to be useless.

    ``remedy(flat)`` says at which setting it failed, and what to move. It is told whether the
    plane is collapsed or constant, as only then is a limit worth computing.
    """

    plane: Plane
    remedy: Callable[[bool], str]


@dataclass(frozen=True, kw_only=True)
class Formulation:
    """A model.

    Its functions are written for plane 1. They get the `Features`, the plane's ``index``, which
    counts from 0, and the plane's parameters as keywords. A twin's plane 2 is plane 1 of the
    swapped classes, and the engine turns its sign.

    Attributes
    ----------
    function
        The public ``fit_`` function. What follows that prefix is the model's `name`.
    planes
        How many problems a fit solves.
    parameters
        Each with its range, its subscripts, and its ratio if it has one.
    candidates
        ``(data, index, given) -> Candidates``: what an untuned fit tries, with the usual value of
        each parameter first. ``given`` is the caller's part of the plane's setting.
    balanced_without
        The name of a parameter without which the classes get balanced weights, if there is one.
    representation
        The features that the functions below need.
    solve
        ``(features, index, solver, **setting) -> Solved``. It may raise `InfeasibleError`.
    sweep
        ``(features, index, **columns) -> planes``, for many settings at once, by the model's first
        solver. Each keyword is a list with an entry for each setting. An infeasible plane is
        ``None``. Without a sweep, a search calls ``solve`` for each setting.
    limit
        ``(features, index, **others) -> float``: the value of the last parameter from which the
        plane is flat or infeasible.
    rule, model_class
        How the planes classify.
    solvers
        The values that ``solver`` may take. The first is the default.
    """

    function: Callable[..., Model]
    planes: Literal[1, 2, "one for each class"]
    parameters: Sequence[Parameter]
    candidates: Callable[[Data, int, Setting], Candidates]
    balanced_without: str | None = None
    representation: Representation
    solve: Callable[..., Solved]
    sweep: Callable[..., Sequence[Plane | None]] | None = None
    limit: Callable[..., float] | None = None
    rule: Rule = "nearest"
    model_class: type[Model] = Model
    solvers: tuple[str, ...] = ("numpy", "cvxopt")

    @property
    def name(self) -> str:
        """The name by which a search knows the model."""
        return self.function.__name__.removeprefix("fit_")

    @property
    def many_classes(self) -> bool:
        """Whether it takes more than two classes."""
        return self.planes == "one for each class"

    def plane_count(self, data: Data) -> int:
        """Return the number of planes on these data."""
        return self.planes if isinstance(self.planes, int) else len(data.classes)

    def score_shape(self, data: Data) -> tuple[int, ...]:
        """Return the shape of one row's decision values: a number, or one for each class."""
        return (len(data.classes),) if self.many_classes else ()

    @cached_property
    def keywords(self) -> dict[str, Parameter]:
        """Each name under which a number can be given: the parameters and their ratios."""
        named = {parameter.name: parameter for parameter in self.parameters}
        for parameter in self.parameters:
            if ratio := parameter.ratio:
                named[ratio.name] = replace(
                    parameter, name=ratio.name, range=ratio.range, has_units=False
                )
        return named

    def check_options(self, options: Options) -> Options:
        """Return the options with their solver named, or refuse one that the model lacks."""
        if options.solver is None:
            return replace(options, solver=self.solvers[0])
        if options.solver not in self.solvers:
            choices = " or ".join(map(repr, self.solvers))
            raise ValueError(f"solver must be {choices}, not {options.solver!r}.")
        return options

    def settings(self, numbers: Numbers, data: Data) -> list[Setting]:
        """Check the caller's numbers, and return each plane's part of those that are given."""
        given = {name: value for name, value in numbers.items() if value is not None}
        for parameter in self.parameters:
            if parameter.ratio:
                check_alternative(given, parameter.ratio.name, parameter.name)
        settings: list[Setting] = [{} for _ in range(self.plane_count(data))]
        for name, parameter in self.keywords.items():
            if name in given:
                value = parameter.check(given[name], data)
                for index, setting in enumerate(settings):
                    setting[name] = parameter.of_plane(value, index)
        return settings

    def completions(self, data: Data, index: int, given: Setting) -> list[Setting]:
        """Return a plane's setting with each choice of candidates for what it leaves out."""
        if len(given) == len(self.parameters):
            return [given]
        lists = dict(self.candidates(data, index, given))
        for parameter in self.parameters:
            names = {parameter.name, parameter.ratio.name if parameter.ratio else parameter.name}
            if names & given.keys():
                lists = {name: values for name, values in lists.items() if name not in names}
        choices = product(*lists.values())
        return [given | dict(zip(lists, choice, strict=True)) for choice in choices]


def check_alternative(keywords: Numbers, name: str, replaced: str) -> None:
    """Refuse keywords that hold both a shorthand and what it stands for."""
    if name in keywords and replaced in keywords:
        raise ValueError(f"{name} sets {replaced}: pass one of them, and drop one.")

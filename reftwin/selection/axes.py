"""Read a grid: its axes, the distinct problems that each plane has to solve, and its memory."""

from collections.abc import Iterator, Mapping
from inspect import signature
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Integers
from ..core.options import MAX_GB
from ..core.parameters import check_number, check_pair
from ..fitting.formulation import Formulation, check_alternative
from ..fitting.keywords import Keywords, split_keywords
from ..fitting.parameter import PairParameter, Parameter, Setting, Value
from ..kernels import check_kernel
from .frames import Rows
from .methods import ROW_PARAMETERS, Method
from .scoring import Score

#: What a grid lists for one parameter.
Values = list[Any]


class Axis(NamedTuple):
    """One axis of a table of scores.

    It lists ``values`` for the grid's ``key``, or for one ``subscript`` of it. A model that came
    by name shares its ``swept`` axes out among its planes. The others, such as the kernel's, need
    a fit for each value.
    """

    key: str
    values: Values
    subscript: int | None = None
    swept: bool = False

    @property
    def name(self) -> str:
        """Its name in `GridResult.axes`."""
        return f"{self.key}{self.subscript or ''}"


class Slice(NamedTuple):
    """One value of each axis that is not swept, and the ``part`` of the table that it fills."""

    keywords: Keywords
    part: tuple[int | slice, ...]


class PlaneGrid(NamedTuple):
    """A plane's distinct ``settings``, and the number of the one at each swept point.

    The ``numbers`` have length 1 along the axes that do not matter to that plane.
    """

    settings: list[Setting]
    numbers: Integers


class Grid(NamedTuple):
    """A checked grid. ``planes`` is empty unless the method's planes are swept."""

    method: Method
    axes: list[Axis]
    planes: list[PlaneGrid]

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple(len(axis.values) for axis in self.axes)

    def slices(self) -> Iterator[Slice]:
        """Yield each choice of the values that are not swept."""
        fixed = [number for number, axis in enumerate(self.axes) if not axis.swept]
        for choice in product(*(range(self.shape[number]) for number in fixed)):
            keywords = {}
            part: list[int | slice] = [slice(None)] * len(self.axes)
            for number, i in zip(fixed, choice, strict=True):
                keywords[self.axes[number].key] = self.axes[number].values[i]
                part[number] = i
            yield Slice(keywords, tuple(part))

    def keywords_at(self, index: tuple[int, ...]) -> Keywords:
        """Return the setting at this index, with two subscripts joined into a pair."""
        chosen: dict[str, object] = {}
        for axis, i in zip(self.axes, index, strict=True):
            value = axis.values[i]
            chosen[axis.key] = (chosen[axis.key], value) if axis.subscript == 2 else value
        return chosen


def read_grid(method: Method, grid: Keywords, tied: bool) -> Grid:
    """Check a grid before any work is done, and lay it out."""
    lists = _read_lists(grid)
    _check_names(method, lists)
    _check_call(method, lists)
    formulation = method.formulation
    whole_fits = not method.by_name or method.is_untuned(lists)
    if formulation is None or formulation.many_classes or whole_fits:
        return Grid(method, [Axis(key, values) for key, values in lists.items()], [])
    if any(map(np.ndim, lists.get("landmarks", []))):
        raise ValueError("In a grid, landmarks must be counts: each fold has its own rows.")
    parameters = formulation.keywords
    axes = []
    for key, values in lists.items():
        if key in parameters and key not in ROW_PARAMETERS:
            axes += _swept_axes(parameters[key], values, tied)
        else:
            axes.append(Axis(key, values))
    swept = [axis for axis in axes if axis.swept]
    planes = [_plane_grid(formulation, swept, index) for index in range(int(formulation.planes))]
    return Grid(method, axes, planes)


def _read_lists(grid: Keywords) -> dict[str, Values]:
    """Return each parameter's values as a list."""
    if not isinstance(grid, Mapping):
        raise ValueError("grid must be a dictionary from each parameter's name to its values.")
    lists = {}
    for name, values in grid.items():
        values = values.tolist() if hasattr(values, "tolist") else values
        lists[name] = list(values) if isinstance(values, list | tuple | range) else [values]
        if not lists[name]:
            raise ValueError(f"grid[{name!r}] is empty: give at least one value, or leave it out.")
    return lists


def _check_names(method: Method, lists: dict[str, Values]) -> None:
    """Refuse a name that the method lacks."""
    known = method.parameter_names()
    shorthands = {"sigma": "kernel"}
    for parameter in method.formulation.parameters if method.formulation else []:
        if parameter.ratio:
            shorthands[parameter.ratio.name] = parameter.name
    for shorthand, replaced in shorthands.items():
        if shorthand not in known and replaced in known:
            check_alternative(lists, shorthand, replaced)
            known.append(shorthand)
    for name, values in lists.items():  # a step that the grid puts in brings its own parameters
        steps = [value for value in values if hasattr(value, "__sklearn_clone__")]
        known += [f"{name}__{inner}" for step in steps for inner in step.get_params()]
    for name in lists:
        if "**" not in known and name not in known:
            step = str(name).rpartition("__")[0]
            near = [each for each in known if step and each.startswith(f"{step}__")]
            raise ValueError(f"The model has no parameter {name!r}: choose from {near or known}.")


def _check_call(method: Method, lists: dict[str, Values]) -> None:
    """Refuse a grid that would fail at every setting through no fault of the method."""
    takes_our_kernels = method.formulation is not None
    if not method.by_name and not method.is_estimator:
        parameters = signature(method.model).parameters
        given = {*lists, "kernel"} if "sigma" in lists else set(lists)
        for each in list(parameters.values())[2:]:
            starred = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
            if each.default is each.empty and not starred and each.name not in given:
                raise ValueError(f"The function needs {each.name!r}: add it to the grid.")
        takes_our_kernels |= "Callable" in str(parameters.get("kernel"))  # as it is annotated
    if takes_our_kernels:
        for kernel in lists.get("kernel", [method.fixed_keywords().get("kernel")]):
            if kernel is not None:
                check_kernel(kernel)


def _swept_axes(parameter: Parameter, listed: Values, tied: bool) -> list[Axis]:
    """Return the axis of a parameter, or one for each subscript, with plain floats and pairs."""
    name = parameter.name
    has_subscripts = isinstance(parameter, PairParameter)
    values: list[Value] = []
    for value in listed:
        check = (
            check_pair
            if has_subscripts and not isinstance(value, int | float | np.generic)
            else check_number
        )
        values.append(check(name, value, parameter.range))
    if has_subscripts and not tied and not any(isinstance(value, tuple) for value in values):
        return [Axis(name, values, subscript, swept=True) for subscript in (1, 2)]
    return [Axis(name, values, swept=True)]


def _plane_grid(formulation: Formulation, swept: list[Axis], index: int) -> PlaneGrid:
    """Return the distinct settings that the swept axes give the plane at this index."""
    settings: list[Setting] = [{}]
    numbers = np.array(0)
    for key, parameter in formulation.keywords.items():
        wanted = None, *parameter.subscripts(index)
        axes = [axis for axis in swept if axis.key == key and axis.subscript in wanted]
        if not axes:
            continue
        values = axes[0].values if len(axes) == 1 else product(axes[0].values, axes[1].values)
        parts = [parameter.of_plane(value, index) for value in values]
        number_of = {part: number for number, part in enumerate(dict.fromkeys(parts))}
        settings = [{**setting, key: part} for setting in settings for part in number_of]
        shape = [len(axis.values) if axis in axes else 1 for axis in swept]
        numbers = len(number_of) * numbers + np.array([number_of[x] for x in parts]).reshape(shape)
    return PlaneGrid(settings, numbers)


def check_size(grid: Grid, X: Rows, tests: list[int], score: Score) -> None:
    """Refuse a search, with test folds of these sizes, if it or its refit is past ``max_gb``."""
    listed = {axis.key: axis.values for axis in grid.axes}
    for name in ROW_PARAMETERS & listed.keys():
        if any(np.shape(value) not in [(), (len(X),)] for value in listed[name]):
            raise ValueError(
                f"Each {name} must be one number, or one for each of the {len(X)} rows."
            )
    if formulation := grid.method.formulation:
        for each in grid.slices():
            _, options = split_keywords({**grid.method.fixed_keywords(), **each.keywords})
            formulation.representation.check(X.shape, formulation.check_options(options))
    count = prod(grid.shape)
    needed = 24 * count * len(tests)  # a score, two marks and their making
    if not score.of_counts:  # up to three copies of every distance
        needed += 24 * max(tests) * sum(len(plane.settings) for plane in grid.planes)
    max_gb = max(gb or MAX_GB for gb in listed.get("max_gb", [None]))
    if 1e-9 * needed > max_gb:
        raise ValueError(
            f"The scores of {count} settings need about {1e-9 * needed:.3g} GB of memory, above "
            f"the limit of {max_gb:g}. Use fewer values or tied=True, or raise max_gb in the grid."
        )

"""The record of a model, from which come both its single fit and its planes for a search.

A *setting* is a tuple of the parameters that one plane depends on. A sweep solves a plane for many
settings, and shares the work that they have in common.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from inspect import unwrap
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from ..errors import InfeasibleError
from ..features import Features, Options, Reader
from ..inputs import Data, Range, check_data, check_number, check_pair, check_solver
from ..planes import Model, Plane, Rule
from .common import place
from .diagnosis import Solved, blaming, finish
from .sweep import Sweep

Setting = tuple[Any, ...]


def grouped(settings: Iterable[Setting]) -> dict[Any, list[Any]]:
    """Return the second entries that go with each first one."""
    groups: dict[Any, list[Any]] = {}
    for first, second in settings:
        groups.setdefault(first, []).append(second)
    return groups


class Formulation(NamedTuple):
    """A model. Its functions are written for plane 1, and get the plane's index ``k``.

    ``plane(features, k, *setting, solver)`` takes ``None`` for a default. ``sweep(features, k,
    settings)`` uses the NumPy solver, and yields settings with their planes: ``None`` if there is
    none. Those that it passes over are solved one by one. ``planes`` names each entry of each
    plane's setting, with its subscript: 1, 2, or ``None`` for a parameter that is one number.
    """

    fit: Callable[..., Model]  # its public function, which has the defaults
    read: Reader
    plane: Callable[..., Solved]
    sweep: Callable[..., Iterable[tuple[Setting, Plane | None]]] | None
    planes: Sequence[Sequence[tuple[str, int | None]]]
    ranges: Mapping[str, Range]
    rule: Rule = "nearest"
    solvers: tuple[str, ...] = ("numpy", "cvxopt")

    @property
    def defaults(self) -> dict[str, Any]:
        """The fit's keywords, with their defaults."""
        return unwrap(self.fit).__kwdefaults__

    def settings(self, **given: Any) -> list[Setting]:
        """Check the fit's keywords, and return each plane's setting."""
        check_solver(given["solver"], self.solvers)
        values: dict[str, Any] = {}
        for name, subscript in self.planes[0]:
            if given[name] is None and self.defaults[name] is None:
                values[name] = (None, None) if subscript else None
            else:
                check = check_pair if subscript else check_number
                values[name] = check(name, given[name], *self.ranges[name])
        return [tuple(values[n][k - 1] if k else values[n] for n, k in p) for p in self.planes]

    def model(self, features: Features, settings: list[Setting], **options: Any) -> Model:
        """Solve each plane at its setting."""
        solved = [self.plane(features, k, *each, **options) for k, each in enumerate(settings)]
        return finish(features, solved, self.rule)

    def fitted(self, X: ArrayLike, y: ArrayLike, **given: Any) -> Model:
        """Do the work of `fit`, given all its keywords."""
        data, settings = check_data(X, y, self.read.streamed), self.settings(**given)
        features = self.read(data, *map(given.get, Options._fields))
        return self.model(features, settings, **self._options(given))

    def _options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        used = {*Options._fields, *self.ranges} - {"solver"}
        return {name: value for name, value in given.items() if name not in used}

    def check_memory(self, shape: tuple[int, ...], options: Mapping[str, Any]) -> None:
        """Refuse as a fit with these keywords would, on an X of this shape."""
        given = self.defaults | dict(options)
        self.read.check_memory(shape, Options._make(map(given.get, Options._fields)))

    def solve(
        self, data: Data, settings: Sequence[Sequence[Setting]], options: Mapping[str, Any]
    ) -> Sweep:
        """Solve each plane's settings, with no warning. ``options`` are the fit's other keywords.

        The features are computed once. Every solution has had its gap checked.
        """
        given = self.defaults | dict(options)
        check_solver(given["solver"], self.solvers)
        features = self.read(data, *map(given.get, Options._fields))
        with blaming(data.X):
            found = [self._planes(features, k, each, given) for k, each in enumerate(settings)]
        return Sweep(found, self.rule, features)

    def _planes(self, features: Features, k: int, settings: Any, given: Any) -> list[Plane | None]:
        whole = [each for each in settings if None not in each and given["solver"] == "numpy"]
        found = dict(self.sweep(features, k, whole)) if self.sweep and whole else {}
        for setting in set(settings) - set(found):
            with suppress(InfeasibleError):
                found[setting] = self.plane(features, k, *setting, **self._options(given))[0]
        return [plane and place(plane, features, False) for plane in map(found.get, settings)]

"""The kinds of parameter that a model can have, and the part of each that goes to one plane."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..core.data import Data
from ..core.parameters import POSITIVE, Range, check_number, check_pair

#: What a plane gets of a parameter: as a rule one number.
Value = float | tuple[float, ...] | Array

#: The parameters of one plane, by name. They are passed to the model's functions as keywords.
Setting = dict[str, Value]

#: For each parameter of one plane, or for its ratio, the values that an untuned fit tries.
Candidates = Mapping[str, Sequence[Value]]

#: The parameters of a whole model, as a caller writes them. ``None`` leaves one out.
Numbers = Mapping[str, object]


class Ratio(NamedTuple):
    """Another way to give a parameter: under ``name``, as a multiple of a limit on the data.

    ``unit(features, index, **others)`` returns that limit, given the plane's other parameters.
    """

    name: str
    range: Range
    unit: Callable[..., float]


@dataclass(frozen=True)
class Parameter:
    """One number, for a model with one plane.

    A caller who gives one that ``has_units`` has chosen it for X as it is, so no fit scales that X.
    """

    name: str
    range: Range = POSITIVE
    ratio: Ratio | None = None
    has_units: bool = True

    def check(self, value: object, data: Data) -> Value:
        """Return the caller's value in a plain form, or refuse it."""
        return check_number(self.name, value, self.range)

    def subscripts(self, index: int) -> tuple[int, ...]:
        """Return the subscripts, from 1 as in the book, that the plane at this index depends on."""
        return ()

    def of_plane(self, value: Value, index: int) -> Value:
        """Return a plane's part of a checked value."""
        return value

    def joined(self, parts: Sequence[Value]) -> object:
        """Undo `of_plane`: return the value of which these are the planes' parts."""
        return parts[0]


@dataclass(frozen=True)
class PairParameter(Parameter):
    """One number for each of two classes, both of which go to the model's one plane."""

    def check(self, value: object, data: Data) -> Value:
        return check_pair(self.name, value, self.range)

    def subscripts(self, index: int) -> tuple[int, ...]:
        return 1, 2

    def of_plane(self, value: Value, index: int) -> Value:
        return (value, value) if isinstance(value, float) else value


@dataclass(frozen=True)
class TwinParameter(PairParameter):
    """One number for each plane of a twin. If it is ``crossed``, plane 1 takes the subscript 2."""

    crossed: bool = False

    def subscripts(self, index: int) -> tuple[int, ...]:
        return (2 - index if self.crossed else 1 + index,)

    def of_plane(self, value: Value, index: int) -> Value:
        return value[self.subscripts(index)[0] - 1] if isinstance(value, tuple) else value

    def joined(self, parts: Sequence[Value]) -> object:
        return tuple(reversed(parts) if self.crossed else parts)


@dataclass(frozen=True)
class RowParameter(Parameter):
    """One number for all rows, or one for each. A fold takes the entries of its own rows."""

    def check(self, value: object, data: Data) -> Value:
        entries = np.asarray(value, dtype=object)
        if not entries.ndim:
            return check_number(self.name, value, self.range)
        if entries.shape != (len(data.X),):
            raise ValueError(
                f"{self.name} must be one number, or one for each of the {len(data.X)} rows, not "
                f"of shape {entries.shape}. For one a class, pass np.where(y == label, r1, r2)."
            )
        return np.array([check_number(self.name, entry, self.range) for entry in entries])

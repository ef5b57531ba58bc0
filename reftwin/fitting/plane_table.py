"""Planes that were solved together, kept in the arrays that they were solved in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

from ..arrays import Array
from ..planes import Plane, check_gap


@dataclass(frozen=True, eq=False)
class PlaneTable(Sequence[Plane]):
    """Each field of `Plane`, with a row for each plane. A search reads it without making any."""

    w: Array
    b: Array
    norm: Array
    dual: Array
    primal_value: Array
    dual_value: Array
    gap: Array

    def __post_init__(self) -> None:
        check_gap(self.gap.item(self.gap.argmax()))

    def __len__(self) -> int:
        return len(self.w)

    @overload
    def __getitem__(self, row: int) -> Plane: ...

    @overload
    def __getitem__(self, row: slice) -> list[Plane]: ...

    def __getitem__(self, row: int | slice) -> Plane | list[Plane]:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        return Plane(
            self.w[row],
            self.b.item(row),
            self.norm.item(row),
            self.dual[row],
            self.primal_value.item(row),
            self.dual_value.item(row),
            self.gap.item(row),
        )

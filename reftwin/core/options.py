"""The keywords that every model takes alike."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..arrays import Array
from ..kernels import Kernel
from .data import ClassWeight

#: The default of every fit's ``max_gb``, in gigabytes. It admits an exact kernel fit of 6,400 rows.
MAX_GB = 4.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """How a problem is posed and solved, apart from the model's own numbers.

    The fields mean what they mean in `fit_tbsvm`. A ``solver`` of ``None`` is the model's first.
    """

    kernel: Kernel | None = None
    rank: int | None = None
    landmarks: ArrayLike | None = None
    sample_weight: ArrayLike | None = None
    class_weight: ClassWeight = None
    threshold: float | Array | None = None
    solver: str | None = None
    max_gb: float = MAX_GB

    def __post_init__(self) -> None:
        if self.kernel is None and (self.rank is not None or self.landmarks is not None):
            raise ValueError("rank and landmarks shorten a kernel: pass a kernel, or neither.")
        if self.rank is not None and self.landmarks is not None:
            raise ValueError("rank and landmarks are two different models: pass only one of them.")

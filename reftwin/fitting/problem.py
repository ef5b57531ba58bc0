"""A caller's arguments, checked: the model, its data, each plane's setting, and the options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Integers
from ..core.data import Data, check_data, weighted
from ..core.features import Features
from ..core.options import Options
from .diagnosis import naming_dwarfing_column
from .formulation import Formulation
from .parameter import Numbers, RowParameter, Setting
from .representation import landmark_rows
from .threshold import check_threshold

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a fit needs. The weights of the ``options`` are in the ``data`` already."""

    formulation: Formulation
    data: Data
    settings: list[Setting]
    options: Options

    def features(self) -> Features:
        """Map the rows to the model's features, if those fit within ``max_gb``."""
        return self.formulation.representation.features(self.data, self.options)

    def on_rows(self, rows: Integers) -> "Problem":
        """Return the problem on only these rows, with their own entries of any `RowParameter`."""
        settings = [dict(setting) for setting in self.settings]
        for parameter in self.formulation.parameters:
            for setting in settings if isinstance(parameter, RowParameter) else []:
                if isinstance(entries := setting.get(parameter.name), np.ndarray):
                    setting[parameter.name] = entries[rows]
        return replace(self, data=self.data.subset(rows), settings=settings)

    def with_usual_weights(self) -> "Problem":
        """Balance the classes, if the model does so untuned and the caller has not weighed them."""
        name = self.formulation.balanced_without
        if name is None or name in self.settings[0] or self.options.class_weight is not None:
            return self
        options = replace(self.options, class_weight="balanced")
        return replace(self, data=weighted(self.data, None, "balanced"), options=options)

    def candidates(self) -> list["Problem"]:
        """Return the problem with each choice for the numbers left out, the usual one first."""
        planes = [
            self.formulation.completions(self.data, index, setting)
            for index, setting in enumerate(self.settings)
        ]
        return [replace(self, settings=list(each)) for each in zip(*planes, strict=True)]

    def leading_settings(self) -> list[Setting]:
        """Return each plane's parameters but the last, in which a limit or a path is sought."""
        names = [parameter.name for parameter in self.formulation.parameters[:-1]]
        usual = self.candidates()[0]
        return [{name: setting[name] for name in names} for setting in usual.settings]

    def for_each_plane(self, function: Callable[..., _Result]) -> tuple[_Result, ...]:
        """Return ``function(features, index, **setting)`` for each of the `leading_settings`."""
        features = self.features()
        settings = self.leading_settings()
        with naming_dwarfing_column(self.data):
            return tuple(function(features, index, **each) for index, each in enumerate(settings))

    def number(self, name: str, index: int = 0) -> float:
        """Return a plane's value of a leading parameter that is one number."""
        return cast(float, self.leading_settings()[index][name])

    def pair(self, name: str) -> tuple[float, float]:
        """Return the values of a leading parameter in the two planes of a twin."""
        return self.number(name, 0), self.number(name, 1)


def check_problem(
    formulation: Formulation, X: ArrayLike, y: ArrayLike, numbers: Numbers, options: Options
) -> Problem:
    """Check all of a caller's arguments, before any work is done."""
    streamed = formulation.representation.moments_only
    data = check_data(X, y, streamed=streamed, many=formulation.many_classes)
    data = weighted(data, options.sample_weight, options.class_weight)
    settings = formulation.settings(numbers, data)
    if options.threshold is not None:
        threshold = check_threshold(options.threshold, formulation.score_shape(data))
        options = replace(options, threshold=threshold)
    problem = Problem(formulation, data, settings, formulation.check_options(options))
    if data.sample_weight is None or data.sample_weight.all():
        return problem
    return _without_weightless_rows(problem)


def _without_weightless_rows(problem: Problem) -> Problem:
    """Drop the rows of weight 0, and the landmarks among them."""
    data = problem.data
    for block in data.blocks():  # a bad entry is reported now, under the caller's row number
        data.rows(block)
    kept = np.flatnonzero(data.weights)
    options = problem.options
    if options.landmarks is not None and np.ndim(options.landmarks):
        landmarks = landmark_rows(options.landmarks, len(data.X))
        landmarks = landmarks[data.weights[landmarks] > 0]
        if not len(landmarks):
            raise ValueError("Every landmark has the weight 0: name rows that count.")
        options = replace(options, landmarks=kept.searchsorted(landmarks))
    return replace(problem.on_rows(kept), options=options)

"""From the planes that the solvers return to the model that the caller gets."""

from collections.abc import Sequence
from dataclasses import replace

from ..arrays import Array
from ..core.errors import SILENT
from ..core.features import Features
from ..planes import Model, Plane
from .diagnosis import Fault, find_faults, warn_of
from .formulation import Formulation, Solved
from .parameter import Numbers
from .threshold import with_threshold


def assemble(
    formulation: Formulation,
    features: Features,
    planes: Sequence[Plane],
    chosen: Numbers | None = None,
) -> Model:
    """Return the model with these planes, which were solved on the features."""
    planes = [features.in_model_terms(plane) for plane in planes]
    if formulation.planes == 2:  # plane 2 was solved as plane 1 of the swapped classes
        two = planes[1]  # unlike -w, 0 - w holds no -0.0
        planes[1] = two.with_surface(0.0 - two.w, 0.0 - two.b, two.norm, two.dual)
    return formulation.model_class(
        classes=features.data.classes,
        planes=tuple(planes),
        kernel=features.kernel,
        basis=features.basis,
        rule=formulation.rule,
        residual_trace=features.residual_trace,
        chosen=dict(chosen or {}),
        scaling=features.data.scaling,
        columns=features.data.columns,
    )


class Assembled:
    """The ``model`` that some solved planes make, and what is wrong with it."""

    def __init__(
        self,
        formulation: Formulation,
        features: Features,
        solved: Sequence[Solved],
        chosen: Numbers | None = None,
    ) -> None:
        self.features = features
        self.solved = solved
        planes = [each.plane for each in solved]
        self.model = self._examined = assemble(formulation, features, planes, chosen)
        if features.stand_ins:  # which are features already
            linear = replace(features, kernel=None, lift=None)
            self._examined = assemble(formulation, linear, planes)

    def faults(self) -> list[Fault]:
        """Return the ways in which the model is useless on the training rows."""
        return find_faults(self._examined, self.features.data)

    def diagnosed(self, threshold: float | Array | None = None) -> Model:
        """Return the model with this threshold, after a warning for each of its faults."""
        model = with_threshold(self.model, threshold, self.features.data)
        for fault in [] if SILENT.get() else self.faults():
            if fault.flat or model is self.model:  # a threshold changes the labels
                warn_of(fault, model, self.solved[fault.plane].remedy, self.features.data)
        return model

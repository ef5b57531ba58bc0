"""What a search can tune: one of our models by name, a function, or an estimator."""

from collections.abc import Collection, Mapping
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from typing import Any, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Integers, Labels
from ..core.data import unlabelled
from ..core.inputs import check_rows
from ..core.summaries import with_width
from ..fitting.fit import fit, fit_usual
from ..fitting.formulation import Formulation
from ..fitting.keywords import Keywords, split_keywords, with_kernel
from ..fitting.parameter import RowParameter
from ..models import MODELS
from .frames import Rows, is_frame

#: The parameters that can have an entry for each row.
ROW_PARAMETERS = {"sample_weight"} | {
    parameter.name
    for formulation in MODELS.values()
    for parameter in formulation.parameters
    if isinstance(parameter, RowParameter)
}


class Fitted(Protocol):
    """What a fit returns. Only a score that ranks the rows needs ``decision_function``."""

    def predict(self, X: ArrayLike) -> Labels: ...

    def decision_function(self, X: ArrayLike) -> Array: ...


@dataclass(frozen=True)
class Method:
    """The caller's ``model``, and the ``name`` of our own model if it is one, or else ``""``."""

    model: Any
    name: str

    @property
    def formulation(self) -> Formulation | None:
        """The description of the model, if it is ours."""
        return MODELS.get(self.name)

    @property
    def by_name(self) -> bool:
        """Whether the caller gave only the name."""
        return isinstance(self.model, str)

    @property
    def is_estimator(self) -> bool:
        """Whether it is one of scikit-learn's kind."""
        return hasattr(self.model, "__sklearn_clone__")

    def is_untuned(self, names: Collection[str]) -> bool:
        """Say whether a grid of these names means the untuned fit, and not its first candidate.

        An empty one does. So do class weights with no number of the model, for their threshold.
        """
        numbers = self.formulation.keywords if self.formulation else {}
        return not names or ("class_weight" in names and numbers.keys().isdisjoint(names))

    def parameter_names(self) -> list[str]:
        """Return the keywords that the model itself takes. ``"**"`` stands for any."""
        if self.is_estimator:
            return list(self.model.get_params())
        if self.by_name:
            return list(MODELS[self.name].function.__kwdefaults__ or {})
        parameters = signature(self.model).parameters.values()
        return ["**" if each.kind is each.VAR_KEYWORD else each.name for each in parameters]

    def fixed_keywords(self) -> Keywords:
        """Return the parameters that an estimator was built with, apart from those left out."""
        built: Keywords = self.model.get_params(deep=False) if self.is_estimator else {}
        return {name: value for name, value in built.items() if value is not None}

    def rows(self, X: ArrayLike, scale: bool) -> Rows:
        """Check ``X``. It stays a DataFrame only for another library's estimator."""
        if not (is_frame(X) and self.is_estimator and not self.formulation):
            return check_rows(X)
        if scale:
            try:
                check_rows(X)
            except ValueError as error:
                raise ValueError(f"{error} If a pipeline does that, pass scale=False.") from error
        return cast(Rows, X)

    def fit(self, X: Rows, y: Labels, keywords: Keywords) -> Fitted:
        """Call a function, or fit a fresh copy of an estimator. Either gets a copy of the data."""
        if self.formulation and not self.is_estimator:
            route = fit if self.is_untuned(keywords) else fit_usual
            return route(self.formulation, X, y, *split_keywords(keywords))
        if "sigma" in keywords and "sigma" not in self.parameter_names():
            keywords = with_kernel(keywords)
            if "kernel" in keywords and not self.formulation:
                keywords["kernel"] = with_width(keywords["kernel"], unlabelled(X))
        if self.is_estimator:
            estimator = self.model.__sklearn_clone__().set_params(**deepcopy(keywords))
            return estimator.fit(X.copy(), y.copy())
        return self.model(X.copy(), y.copy(), **keywords)


def check_method(model: object) -> Method:
    """Recognise the caller's model, or refuse it."""
    if isinstance(model, str) and model in MODELS:
        return Method(model, model)
    if isinstance(model, type) or not (callable(model) or hasattr(model, "__sklearn_clone__")):
        raise ValueError(
            f"model must be one of {', '.join(map(repr, MODELS))}, a function fit(X, y, **params) "
            f"or an instance of a scikit-learn estimator, not {model!r}."
        )
    described = getattr(model, "formulation", None)  # as one of our estimators is
    for name, formulation in MODELS.items():
        if formulation.function is model or formulation is described:
            return Method(model, name)
    return Method(model, "")


def on_rows(keywords: Mapping[str, object], rows: Integers) -> Keywords:
    """Cut each parameter that has an entry for each row down to these rows."""
    cut = dict(keywords)
    for name in ROW_PARAMETERS & cut.keys():
        if (entries := np.asarray(cut[name])).ndim:
            cut[name] = entries[rows]
    return cut

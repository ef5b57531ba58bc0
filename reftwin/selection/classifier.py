"""A fitted model of any kind, as a score sees it."""

from collections.abc import Callable
from functools import wraps

import numpy as np

from ..arrays import Array, Labels
from .failures import method_errors
from .frames import Rows

#: A collapsed plane is infinitely far away. Scores take that as this distance.
FAR = 1e300


class Classifier:
    """Gives a ``model`` what scikit-learn's scorers ask for, and checks its answers.

    The model gets copies of the rows. Its errors, and answers that hold NaN, raise `MethodError`.
    """

    def __init__(self, model: object, classes: Labels) -> None:
        self._model = model
        self.classes_ = classes

    def __sklearn_tags__(self) -> object:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __getattr__(self, name: str) -> Callable[[Rows], Array]:
        """Return any other member of the model, with a check on those that give numbers."""
        member = getattr(self._model, name)
        if name not in ("decision_function", "predict_proba"):
            return member

        @wraps(member)
        def checked(X: Rows) -> Array:
            with method_errors():
                values = np.asarray(member(X.copy()), dtype=float)
                if np.isnan(values).any():
                    raise ValueError(f"The model's {name} returned NaN: check its fit.")
            values = values.clip(-FAR, FAR)
            if name == "decision_function" and values.shape[1:] == (2,):  # one for each class
                return values[:, 1] - values[:, 0]
            return values

        checked.__name__ = name  # by which scikit-learn tells the two apart
        return checked

    def predict(self, X: Rows) -> Labels:
        """Return the model's labels."""
        with method_errors():
            predicted = np.ravel(self._model.predict(X.copy()))  # type: ignore[attr-defined]
        if (predicted == predicted[:1]).all() and hasattr(self, "decision_function"):
            self.decision_function(X)  # NaN is above no threshold, so it passes for one label
        return predicted

    def ranking(self, X: Rows) -> Array:
        """Return a number for each row, which rises with the odds of ``classes_[1]``."""
        if hasattr(self, "decision_function"):
            return np.ravel(self.decision_function(X))
        if hasattr(self, "predict_proba"):
            return self.predict_proba(X)[:, 1]
        raise ValueError(
            f"This score ranks the rows, and a {type(self._model).__name__} has neither "
            "decision_function nor predict_proba: add one, or use a score of labels."
        )

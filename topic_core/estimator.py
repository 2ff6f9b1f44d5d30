"""What the scikit-learn estimators of both models share."""

import abc
from typing import Any, Self

import numpy as np
import scipy.sparse
from jaxtyping import Float
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from topic_core.text.count_matrix import is_counts


class TopicEstimator(TransformerMixin, BaseEstimator):
    """A thin cover over a model's `fit`, whose result is `result_`.

    A subclass takes the keywords of that function as `**settings`. They are parameters like its
    own, for `clone` and for searches. No model sees `y`.
    """

    _settings: dict[str, Any]
    result_: Any

    @abc.abstractmethod
    def _fit(self, texts: Any, **settings: Any) -> Any:
        """Call the model's `fit`."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._settings

    def set_params(self, **parameters: Any) -> Self:
        named = {
            name: parameters.pop(name) for name in super().get_params(False).keys() & parameters
        }
        self._settings = self._settings | parameters
        return super().set_params(**named)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit texts, a table with one column of them, or a documents x terms matrix of counts."""
        self.result_ = self._fit(**{"progress": False} | model_inputs(X) | self._settings)
        self.classes_ = np.array(sorted(self.result_.topics), object)  # as scorers expect them
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each text's nearest topic, as a classifier must; "" if nothing is known of it."""
        check_is_fitted(self)
        return np.array(self.result_.predict(**model_inputs(X, fitted=True)).nearest, object)

    def predict_proba(self, X: Any) -> Float[np.ndarray, "text class"]:
        """Return a distribution over `classes_` for each text: an even one if nothing is known."""
        weights, names = self.transform(X), list(self.get_feature_names_out())
        weights = np.asarray(weights, float)[:, [names.index(name) for name in self.classes_]]
        weights += ~weights.any(axis=1, keepdims=True)
        return weights / weights.sum(axis=1, keepdims=True)

    def transform(self, X: Any) -> Float[np.ndarray, "text topic"]:
        """Return each text's weight for each topic, in the order of `get_feature_names_out`."""
        check_is_fitted(self)
        return self.result_.transform(**model_inputs(X, fitted=True))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.result_.topics), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.input_tags.one_d_array = True
        tags.target_tags.required = False
        return tags


def model_inputs(X: Any, fitted: bool = False) -> dict[str, Any]:
    """Return `texts`, and `terms` for counts. Columns that come without names get x0, x1, ..."""
    if len(getattr(X, "shape", ())) != 2:
        return {"texts": X}
    table = X if scipy.sparse.issparse(X) else np.asarray(X)
    if not is_counts(table):
        return {"texts": getattr(X, "iloc", X)[:, 0] if X.shape[1] == 1 else X}
    if hasattr(X, "columns"):
        return {"texts": table, "terms": list(X.columns)}
    return {"texts": table} | ({} if fitted else {"terms": [f"x{n}" for n in range(X.shape[1])]})

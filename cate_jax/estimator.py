"""CatE as a scikit-learn estimator."""

from typing import Any

from sklearn.base import ClassifierMixin

from cate_jax.fitting import fit
from topic_core.categories.names import CategoryNames
from topic_core.estimator import TopicEstimator


class CatE(ClassifierMixin, TopicEstimator):
    """Classify texts by the names of `categories` alone. `settings` are keywords of `fit`."""

    def __init__(self, categories: CategoryNames = (), **settings: Any) -> None:
        self.categories, self._settings = categories, settings

    def _fit(self, texts: Any, **settings: Any) -> Any:
        return fit(texts, self.categories, **settings)

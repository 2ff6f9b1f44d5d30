"""SeaNMF as a scikit-learn estimator."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from seanmf_jax.fitting import fit
from topic_core.estimator import TopicEstimator, model_inputs


class SeaNMF(TopicEstimator):
    """Find `num_topics` topics, or as many as the config says. `settings` are keywords of `fit`."""

    def __init__(self, num_topics: int | str | None = None, **settings: Any) -> None:
        self.num_topics, self._settings = num_topics, settings

    def _fit(self, texts: Any, **settings: Any) -> Any:
        return fit(texts, self.num_topics, **settings)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the topics' coherence (NPMI) in these texts."""
        check_is_fitted(self)
        return self.result_.scores(**model_inputs(X, fitted=True))["npmi"]

"""The specificity κ that a trained model reports."""

import numpy as np
from jaxtyping import Bool, Float

from cate_jax.config import Config
from cate_jax.objective import Parameters
from topic_core import Corpus


def estimate_specificity(
    passages: Corpus, parameters: Parameters, trained: Bool[np.ndarray, "vocab"], config: Config
) -> Float[np.ndarray, "vocab"]:
    """Return κ, which is positive for the `trained` terms and zero for the rest."""
    return np.exp(parameters.log_specificity) * trained

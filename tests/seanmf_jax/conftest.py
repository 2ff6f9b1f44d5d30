import numpy as np
import pytest

import seanmf_jax

THEMES = ("fruit", "metal", "river", "music")


@pytest.fixture(scope="session")
def planted():
    """Texts of four words from one theme, a word common to all, and a stop word; and the themes."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(3, 23)
    themes = rng.choice(THEMES, 600).tolist()
    words = [
        [f"{theme}{n}" for n in rng.choice(20, 4, replace=False, p=shares / shares.sum())]
        + ["the", f"common{rng.integers(8)}"]
        for theme in themes
    ]
    texts = [" ".join(rng.permutation(own)) for own in words]
    return texts, themes


@pytest.fixture(scope="session")
def fitted(planted):
    return seanmf_jax.fit(planted[0], 4)

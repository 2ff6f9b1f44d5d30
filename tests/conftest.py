"""A made-up corpus whose topics are known, and one model fitted on it."""

import os
from typing import ClassVar

import numpy as np
import pytest

import cate_jax

os.environ["CATE_JAX_TEXT_CACHE"] = "off"

THEMES = {
    "football": [
        "goal",
        "striker",
        "referee",
        "penalty",
        "stadium",
        "keeper",
        "tackle",
        "league",
        "midfielder",
        "offside",
        "corner",
        "trophy",
        "world_cup",
    ],
    "cooking": [
        "oven",
        "flour",
        "garlic",
        "simmer",
        "recipe",
        "butter",
        "onion",
        "skillet",
        "pepper",
        "dough",
        "roast",
        "sauce",
        "ice_cream",
    ],
    "astronomy": [
        "galaxy",
        "orbit",
        "nebula",
        "comet",
        "telescope",
        "planet",
        "quasar",
        "eclipse",
        "meteor",
        "pulsar",
        "lunar",
        "solar",
        "milky_way",
    ],
    "sailing": [
        "mast",
        "keel",
        "rudder",
        "harbour",
        "anchor",
        "regatta",
        "hull",
        "tiller",
        "jib",
        "mooring",
        "spinnaker",
        "buoy",
        "trade_wind",
    ],
}
NAMES = ["Football", "cooking", "astronomy"]  # sailing has no name


def make_documents(count, seed=0, length=30):
    """Return texts and their themes. A third of the texts use their theme's name."""
    random = np.random.default_rng(seed)
    filler = [f"{a}{b}{c}" for a in "bdfgk" for b in ("ar", "il", "ov", "um") for c in "mnprt"]
    texts, themes = [], []
    for _ in range(count):
        theme = str(random.choice(list(THEMES)))
        words = [*random.choice(THEMES[theme], length // 3), *random.choice(filler, length // 2)]
        words += [*random.choice(["the", "of", "with", "is"], length // 6)]
        words += [theme] * int(random.random() < 1 / 3)
        texts.append(" ".join(random.permutation(words)).replace("_", " "))
        themes.append(theme)
    return texts, themes


@pytest.fixture(scope="session")
def themed():
    """`texts`, `themes` (one for each text), `terms` (of each theme), `names`, and `more(n)`."""

    class Themed:
        texts, themes = make_documents(1200)
        terms: ClassVar = {name: {t.replace("_", " ") for t in own} for name, own in THEMES.items()}
        names = NAMES
        more = staticmethod(make_documents)

    return Themed


@pytest.fixture(scope="session")
def fitted(themed):
    return cate_jax.fit(themed.texts, themed.names, progress=False, dimension=24, epochs=8)

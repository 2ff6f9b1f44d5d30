"""One vector for each term from a pretrained BERT."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from experiments.papers.extras import Unavailable, require

_BATCH_TERMS = 256
_MOST_PIECES = 32


def bert_states(terms: Sequence[str], name: str, layers: int) -> Float[np.ndarray, "term hidden"]:
    """Read each term alone, and return the mean state of its pieces after the first `layers`."""
    torch, transformers = require("torch", "bert"), require("transformers", "bert")
    transformers.logging.set_verbosity_error()  # it would list the layers that are left out
    try:
        tokeniser = transformers.AutoTokenizer.from_pretrained(name)
        whole = transformers.AutoConfig.from_pretrained(name).num_hidden_layers
        model = transformers.AutoModel.from_pretrained(name, num_hidden_layers=min(layers, whole))
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Unavailable(f"{name} could not be loaded: {cause}") from error
    pieces = tokeniser(list(terms), truncation=True, max_length=_MOST_PIECES)["input_ids"]
    lengths = np.array(list(map(len, pieces)))
    states = np.zeros((len(terms), model.config.hidden_size), np.float32)
    with torch.inference_mode():
        for length in np.unique(lengths[lengths > 2]):  # terms of one length need no padding
            alike = np.flatnonzero(lengths == length)
            for rows in np.split(alike, range(_BATCH_TERMS, len(alike), _BATCH_TERMS)):
                hidden = model(torch.tensor([pieces[row] for row in rows])).last_hidden_state
                states[rows] = hidden[:, 1:-1].mean(1).numpy()  # without [CLS] and [SEP]
    return states


def principal_components(
    states: Float[np.ndarray, "term hidden"], dimension: int
) -> Float[np.ndarray, "term dim"]:
    """Centre the states, which all point one way, and keep their main directions."""
    centred = states - states.mean(0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dimension]

"""WeSTClass: a document classifier trained from category names and any word vectors."""

from cate_jax.westclass.config import Config
from cate_jax.westclass.fitting import fit
from cate_jax.westclass.network import Network
from cate_jax.westclass.pseudo_documents import (
    expand_keywords,
    fit_vmf,
    sample_documents,
    sample_vmf,
)
from cate_jax.westclass.result import Result
from cate_jax.westclass.training import (
    Batches,
    State,
    loss,
    make_batches,
    sharpen,
    train_steps,
)

__all__ = [
    "Batches",
    "Config",
    "Network",
    "Result",
    "State",
    "expand_keywords",
    "fit",
    "fit_vmf",
    "loss",
    "make_batches",
    "sample_documents",
    "sample_vmf",
    "sharpen",
    "train_steps",
]

"""SeaNMF and DML-SeaNMF: give them short texts, and get topics and a topic for every text."""

import lazy_loader

import topic_core.forks  # noqa: F401 (it must know of a fork that comes before the first fit)
from topic_core.errors import InputError as InputError

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.append("InputError")

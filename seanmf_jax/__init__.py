"""SeaNMF and DML-SeaNMF: give them short texts, and get topics and a topic for every text."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

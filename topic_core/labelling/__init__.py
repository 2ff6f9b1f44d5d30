"""One model that labels documents from what names mean and where they are mentioned."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""Hierarchical Temporal Memory with a Rust core."""

import lazy_loader

from htmrs._core import VERSION as __version__

# Names load on first use, because scikit-learn alone takes a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ += ["__version__"]

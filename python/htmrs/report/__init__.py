"""Pictures and self-contained pages that show what a model learned and how it fared."""

import lazy_loader

# Names load on first use, because matplotlib is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""From recordings on disk to results on disk, for one file or for a folder of thousands."""

import lazy_loader

# Names load on first use, because one recording needs no pool of processes.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

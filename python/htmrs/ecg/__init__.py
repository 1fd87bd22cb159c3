"""Electrocardiograms: reading recordings, and finding, labelling and drawing their beats."""

import lazy_loader

# Names load on first use, because wfdb and SciPy each take a good part of a second to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

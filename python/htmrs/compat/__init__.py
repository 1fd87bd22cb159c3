"""htm.core's Python names over `htmrs.cortical`, so that its programs run unchanged.

Call `install()` before the first `import htm`, or run `python -m htmrs.compat script.py`.
"""

from htmrs.compat.importer import install

__all__ = ["install"]

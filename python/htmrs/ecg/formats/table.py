from htmrs.formats.table import Table

__all__ = ["Table"]

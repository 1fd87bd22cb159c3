"""Streams of timestamps and values, read from tables as people save them."""

from htmrs.series.reading import Series, read

__all__ = ["Series", "read"]

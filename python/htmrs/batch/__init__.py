"""From recordings on disk to results on disk, for one file or for a folder of thousands."""

from htmrs.batch.folder import annotate_folder
from htmrs.batch.summary import Entry, Summary

__all__ = ["Entry", "Summary", "annotate_folder"]

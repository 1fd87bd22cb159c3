"""Plumbing that every layer uses: checks, labels, files, storage, progress and threads."""

"""Protocols on pictures of beats."""

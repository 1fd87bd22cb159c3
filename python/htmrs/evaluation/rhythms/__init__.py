"""Protocols on rhythms."""

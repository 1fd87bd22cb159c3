"""The protocol on motion capture."""

"""The protocol on learning one patient from a few labels."""

"""Simulated ECG, for demonstrations and tests."""

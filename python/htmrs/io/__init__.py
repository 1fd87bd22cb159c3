"""Readers of tables, EDF, pictures and class folders. They know nothing of ECG."""

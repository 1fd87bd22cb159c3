"""ECG files: WFDB, text, leads and units, annotation files and review journals."""

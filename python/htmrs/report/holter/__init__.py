"""The sections of the report on an ECG. `htmrs.report.recording` puts them in order."""

"""Protocols on streams of numbers: anomalies and forecasts."""

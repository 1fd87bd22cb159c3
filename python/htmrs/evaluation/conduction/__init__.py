"""Pacing, broad tachycardia and bundle branch block: training data and protocols."""

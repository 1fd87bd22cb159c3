"""Augmentation of a labelled strip: other leads, rhythms and noise, and beats made from others.

Rates and intervals are drawn from the ranges that each rhythm has in patients.
"""

from htmrs.ecg.beats.augmentation.donor_pool import DonorPool, noise_segments, ventricular_segments
from htmrs.ecg.beats.augmentation.policy import Chances, augment

__all__ = ["Chances", "DonorPool", "augment", "noise_segments", "ventricular_segments"]

"""Variations on a labelled strip: other leads, rhythms and noise, and beats made from others."""

from htmrs.ecg.beats.augmentation.donor_pool import Stock, noise_windows, ventricular_windows
from htmrs.ecg.beats.augmentation.policy import Chances, vary

__all__ = ["Chances", "Stock", "noise_windows", "vary", "ventricular_windows"]

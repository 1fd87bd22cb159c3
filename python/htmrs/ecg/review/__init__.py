"""Learning one patient from a few labels. `ecg.Review` is the way in."""

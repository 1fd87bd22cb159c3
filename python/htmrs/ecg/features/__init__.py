"""What is measured of beats: segments, RR intervals, templates and morphology."""

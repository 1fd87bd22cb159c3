"""From a picture of a printout to a recording. Most of it needs the extra `paper`."""

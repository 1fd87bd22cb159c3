"""Pictures of beats, in which a bundle branch block shows."""

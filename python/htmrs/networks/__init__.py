"""First-generation HTM: networks over pictures, signals and streams, and sequence memory."""

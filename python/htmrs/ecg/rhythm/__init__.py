"""What a recording's beats add up to: rates, runs and pauses."""

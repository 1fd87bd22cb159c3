"""The rhythm level: episodes over the beats, and their feedback to the beats under them."""

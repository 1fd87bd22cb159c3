"""The protocol on the Bonn EEG segments."""

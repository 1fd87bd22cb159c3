"""ECG beats: reading them from records, simulating them and drawing them."""

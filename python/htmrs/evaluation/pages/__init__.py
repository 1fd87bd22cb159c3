"""How faithfully printouts are traced."""

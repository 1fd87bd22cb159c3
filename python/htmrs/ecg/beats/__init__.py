"""The beat level: models that label each beat, and their training."""

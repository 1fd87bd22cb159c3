"""Networks over signals."""

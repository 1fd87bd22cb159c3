"""Protocols on finding and labelling beats."""

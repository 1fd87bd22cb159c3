"""The page of `htmrs review`, and the server that shows it to this computer alone."""

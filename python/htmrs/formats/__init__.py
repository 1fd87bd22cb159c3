"""Files that hold sampled signals of any kind, one reader a module."""

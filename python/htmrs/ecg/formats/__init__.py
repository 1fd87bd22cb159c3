"""The file formats that hold recordings, one reader a module."""

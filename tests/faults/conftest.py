import sys

# These tests fork, and read Linux's account of a process's memory.
collect_ignore_glob = [] if sys.platform == "linux" else ["test_*.py"]

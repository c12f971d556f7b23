"""What any part of devbench may need of its machine: the cache, text files, the log, errors."""

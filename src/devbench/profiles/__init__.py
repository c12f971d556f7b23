"""From a profiler's samples of base and head to the functions that got slower."""

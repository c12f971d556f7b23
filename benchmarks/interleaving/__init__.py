"""What `interleave: true` gains, and that it hides nothing. See `__main__`."""

"""How often devbench is right, and at what cost, on real noise. See docs/statistics.md."""

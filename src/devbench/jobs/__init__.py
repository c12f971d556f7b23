"""The use cases. Each wires the other packages together, and is what a command calls."""

"""Measuring: payloads, launches, pairs, retries and the time budget."""

"""Transforms on Python's own functions and containers. Rust does the work, on lists of arrays."""

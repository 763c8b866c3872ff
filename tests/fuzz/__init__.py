"""Seeded fuzz tests. Each module has a `Case`: one trial, which follows from its seed.

tests/test_fuzz.py runs them. In tests/, `python -m fuzz NAME --first SEED --count N` tries any
seeds and prints what fails.
"""

SEEDS = {
    "calls": (4_000, 100_000),
    "files": (3_000, 50_000),
    "graphs": (1_500, 25_000),
    "parameters": (6_000, 100_000),
    "programs": (12_000, 1_000_000),
    "subscripts": (4_000, 50_000),
}
"""How many seeds each module gets, without `--full` and with it."""

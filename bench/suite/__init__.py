"""Times what users call, beside its floor, its best peer and a tuned neighbour. docs/benchmarks.md describes it."""

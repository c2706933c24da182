"""The baselines that the benchmarks compare tourney with."""

"""Aggregate game results into standings with confidence intervals and rank ranges."""

"""Start, pool and stop sandbox instances."""

"""Expand tournaments into configurations and line-ups."""

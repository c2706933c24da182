"""Bridges that run games which were written for other frameworks."""

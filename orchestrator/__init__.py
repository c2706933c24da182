"""Schedules games, referees them on Ray, and turns the results into standings."""

__version__ = "0.1.0"

"""The exception that every conformance check raises."""


class ConformanceError(Exception):
    """A game violates the engine API. The message states the violation and the fix."""

"""Expected errors, by responsible party. The CLI prints their message without a traceback."""

from pathlib import Path


class UserError(Exception):
    """The user's arguments or files are invalid. Exit status 2."""


class RunError(Exception):
    """The host, the store or the cluster failed. Exit status 1."""


class InvalidSubmissionError(Exception):
    """A submission cannot be read, built or started. The message may quote untrusted text."""


class EngineError(Exception):
    """A game's rules raised or returned an invalid value. The message includes the traceback."""


class UnfetchedResultsError(RunError):
    """A container holds a newer version of the results in `directory`."""

    def __init__(self, directory: Path) -> None:
        super().__init__(f"a container holds newer results than {directory}; use `tourney run`")
        self.directory = directory

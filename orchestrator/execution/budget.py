"""The wall-clock limit of `run --budget`."""

import time

from msgspec import Struct, field

from orchestrator.execution.cluster import CLOSE_TIMEOUT_SECONDS

# Reserved for the interpreter's startup, stopping the workers and writing the report files.
_RESERVED_SECONDS = 3.0
_RESERVED_SECONDS_PER_RESULT = 5e-5  # a result is one group in one game
_RESERVED_SECONDS_PER_SUBMISSION = 0.15  # for removing its containers
_MIN_VALIDATION_SECONDS = 3.0  # enough for submissions that an earlier run has validated
_GRACE_FRACTION = 0.05  # of the budget: lets deals finish whose duration was underestimated


class Budget(Struct, frozen=True):
    seconds: float
    start_time: float = field(default_factory=lambda: time.monotonic())

    def reserve_shutdown(self, submission_count: int) -> "Budget":
        """Return this budget less the time to close the instances of that many submissions."""
        seconds = min(submission_count * _RESERVED_SECONDS_PER_SUBMISSION, CLOSE_TIMEOUT_SECONDS)
        return Budget(self.seconds, self.start_time - seconds)

    def get_remaining_seconds(self, result_count: int) -> float:
        """Return the time that is left for games, if the report has `result_count` results."""
        reserved_seconds = _RESERVED_SECONDS + result_count * _RESERVED_SECONDS_PER_RESULT
        return self.start_time + self.seconds - reserved_seconds - time.monotonic()

    def get_validation_timeout(self) -> float:
        return max(self.get_remaining_seconds(0), _MIN_VALIDATION_SECONDS)

    def is_exceeded(self, result_count: int) -> bool:
        """Return whether the run must abandon its incomplete deals."""
        return self.get_remaining_seconds(result_count) < -_GRACE_FRACTION * self.seconds

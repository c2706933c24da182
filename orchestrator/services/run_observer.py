"""The interface through which a run reports its progress."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from orchestrator.execution.progress import RunProgress
from orchestrator.model.publication import ArchivedPublication, Publication
from orchestrator.services.planner import RunPlan
from orchestrator.services.sandbox_selection import SandboxSelection


class RunObserver:
    """Receives a run's events in this order, on the calling thread. The defaults do nothing."""

    def on_sandbox_selected(self, sandbox: SandboxSelection) -> None:
        """Handle the selection of the sandbox."""

    def on_validation_started(self) -> None:
        """Handle the start of the builds and startup checks."""

    def on_submission_validated(self, validated_count: int, total_count: int) -> None:
        """Handle the progress of the validation. This event may arrive on another thread."""

    def on_trial_games_started(self) -> None:
        """Handle the start of a dry run's trial games."""

    def on_plan_stored(
        self,
        plan: RunPlan,
        publications: dict[str, Publication],
        archived_publications: list[ArchivedPublication],
    ) -> None:
        """Handle the commit of `plan`, which kept `publications` and archived the others."""

    def on_games_counted(self, plan: RunPlan, pending_count: int, stored_count: int) -> None:
        """Handle the counts of the plan's games without and with a stored result."""

    def watch_progress(
        self, plan: RunPlan, progress: RunProgress
    ) -> AbstractContextManager[Callable[[], None]]:
        """Return a context that spans the games. Its value is called as `progress` changes."""
        return nullcontext(lambda: None)

    def on_interrupted(self, stored_count: int, are_seeds_stored: bool) -> None:
        """Handle a `KeyboardInterrupt`. If `are_seeds_stored`, resume without `new_seed`."""

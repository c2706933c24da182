"""`tourney run --dry-run`: prints what would be played, and why."""

from collections.abc import Iterator

from orchestrator.cli.commands.notices import format_frozen_tournament
from orchestrator.cli.commands.summary import print_submissions
from orchestrator.console import format_table, print_result
from orchestrator.dashboard.screen import format_duration
from orchestrator.services.dry_run import RunPreview, TournamentPreview

_HEADER = ["tournament", "configurations", "games", "kept", "new", "superseded"]


def print_preview(preview: RunPreview) -> None:
    print_submissions(preview.plan.schedule)
    table = _format_counts(preview.tournaments)
    print_result(
        "\n".join(
            [
                table,
                "",
                *_format_changes(preview),
                "Nothing was played.",
                *_format_estimate(preview),
            ]
        )
    )
    if preview.unplayable_names:
        names = ", ".join(preview.unplayable_names)
        print_result(f"A run would fail: no game can be played in {names}.")
    if preview.blocking_error:
        print_result(f"A run would stop: {preview.blocking_error}")


def _format_counts(tournaments: list[TournamentPreview]) -> str:
    counts = [
        [t.configuration_count, t.game_count, t.stored_count, t.pending_count, t.superseded_count]
        for t in tournaments
    ]
    counts.append([sum(row[index] for row in counts) for index in range(len(_HEADER) - 1)])
    labels = [*(tournament.name for tournament in tournaments), "total"]
    rows = [[label, *map(str, row)] for label, row in zip(labels, counts, strict=True)]
    return format_table([_HEADER, *rows])


def _format_estimate(preview: RunPreview) -> Iterator[str]:
    has_auto = any(configuration.is_auto for configuration in preview.plan.configurations)
    if estimate := preview.duration:
        yield (
            f"Estimated duration: {'up to' if has_auto else 'about'} "
            f"{format_duration(estimate.seconds)} with --workers {estimate.worker_count}, from "
            f"{estimate.trial_game_count} trial games that are not stored."
        )
        if has_auto:
            yield "With `repeats: auto`, a configuration stops earlier once its ranks are settled."
    if names := ", ".join(preview.large_fixed_names):
        yield (
            f"The schedule of {names} is large. `repeats: auto` needs fewer games for the same "
            "rank ranges, and --budget limits the duration."
        )


def _format_changes(preview: RunPreview) -> Iterator[str]:
    for tournament in preview.tournaments:
        if tournament.changes or tournament.pending_count:
            reasons = "; ".join(tournament.changes) or "the new games have no result yet"
            yield f"{tournament.name}: {reasons}"
    for frozen_tournament in preview.plan.frozen_tournaments:
        yield from format_frozen_tournament(frozen_tournament)
    for name in preview.plan.scope.reopened_names:
        yield f"{name} is published, and would be reopened after its results are archived."

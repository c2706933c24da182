"""`tourney compare`: compare two players, and print the differences."""

import sys
from collections.abc import Sequence

import click

from orchestrator.cli.commands.output import format_seat_log, print_json
from orchestrator.console import format_table, print_result, print_status
from orchestrator.formatting import format_number
from orchestrator.model.params import get_display_params
from orchestrator.services.comparison import MAX_AUTO_DEALS, Comparison, Side, compare_players
from orchestrator.services.local_session import LocalOptions, LocalSession, open_local_session


def run_compare(
    game_reference: str,
    candidate_references: tuple[str, str],
    opponent_references: Sequence[str],
    deal_count: int | None,
    options: LocalOptions,
    as_json: bool,
) -> None:
    """Compare the two candidates, with a progress bar if stderr is a terminal."""
    with open_local_session(game_reference, options) as session:
        print_status(f"Sandbox: {session.sandbox_description}")
        with click.progressbar(
            length=deal_count or MAX_AUTO_DEALS,
            label="Deals",
            file=sys.stderr,
            hidden=not sys.stderr.isatty(),
        ) as progress_bar:
            comparison = compare_players(
                session,
                candidate_references,
                opponent_references,
                deal_count,
                on_deal_completed=lambda: progress_bar.update(1),
            )
    if as_json:
        _print_comparison_json(session, comparison)
        return
    print_result(f"{session.game.title}  {comparison.deal_count} deals  --seed {session.seed}\n")
    if comparison.opponent_groups and not opponent_references:
        print_result(f"Scores have a constant sum, so both play {comparison.opponent_groups[0]}.\n")
    print_result(_format_difference_table(comparison))
    for candidate in comparison.candidates.values():
        if log := candidate.first_fault_log:
            game_count = candidate.faulty_game_count
            print_result(f"\n{game_count} games had a fault. In the first, {format_seat_log(log)}")


def _print_comparison_json(session: LocalSession, comparison: Comparison) -> None:
    candidates = comparison.candidates
    print_json(
        {
            "game": session.game.name,
            "params": get_display_params(session.game, session.setup.params),
            "seed": session.seed,
            "repeats": comparison.deal_count,
            "sandbox": session.setup.sandbox,
            "a": candidates[Side.A].group,
            "b": candidates[Side.B].group,
            "against": comparison.opponent_groups,
            "faults": {side.value: candidates[side].faulty_game_count for side in Side},
            "differences": comparison.differences,
        }
    )


def _format_difference_table(comparison: Comparison) -> str:
    groups = {side: candidate.group for side, candidate in comparison.candidates.items()}
    rows = [["role", "metric", *groups.values(), "difference", "95% interval", "better"]]
    for entry in comparison.differences:
        interval, better_group = "too few deals", ""
        if entry.ci_low is not None and entry.ci_high is not None:
            interval = f"{format_number(entry.ci_low)} to {format_number(entry.ci_high)}"
            better_group = groups[entry.better] if entry.better else "inconclusive"
        means = map(format_number, [entry.a, entry.b, entry.difference])
        rows.append([entry.role, entry.metric, *means, interval, better_group])
    return format_table(rows, left=2)

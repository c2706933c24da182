"""Commands for course staff."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from orchestrator.cli.duration import DurationType
from orchestrator.cli.options import (
    DIRECTORY,
    FILE,
    add_results_argument,
    limit_option,
    results_option,
    sandbox_option,
)
from sandbox.backends.names import BackendName


@click.command("init")
@click.argument("directory", metavar="DIR", type=DIRECTORY)
def create_course(directory: Path) -> None:
    """Create an example course in DIR, ready to run."""
    from orchestrator.console import print_result
    from orchestrator.scaffolding.example_course import write_course

    write_course(directory)
    print_result(
        f"Wrote {directory / 'tournaments.yaml'} and example groups in {directory / 'submissions'}"
    )
    print_result(f"Next: cd {shlex.quote(str(directory))} && tourney run")


@click.command("run")
@click.argument("file", type=click.Path(path_type=Path), default="tournaments.yaml")
@click.option("--out", type=DIRECTORY, help="The results directory. Default: results, beside FILE.")
@click.option("--only", multiple=True, metavar="NAME", help="Play only this tournament.")
@click.option(
    "--workers",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help="The number of workers. Default: one per core.",
)
@click.option("--address", metavar="HOST:PORT", help="Connect to this Ray cluster.")
@sandbox_option
@click.option(
    "--budget",
    type=DurationType(),
    help="End within this time, like 90s, 45m or 8h, on whole deals.",
)
@click.option("--dry-run", is_flag=True, help="Print what would be played, why, and for how long.")
@click.option("--new-seed", is_flag=True, help="Play on new deals, even if published.")
@click.option("--keep-deals", is_flag=True, help="Reopen published tournaments on their deals.")
def run_tournaments(file: Path, dry_run: bool, **option_values: Any) -> None:
    """Play every game that has no result yet.

    FILE is a tournaments.yaml, or a directory that contains one. Default: tournaments.yaml. The
    same command resumes an interrupted run, and after a resubmission it plays only that group's
    games. A published tournament is frozen, unless --new-seed or --keep-deals reopens it.
    """
    from orchestrator.cli.commands import run
    from orchestrator.services.run_scope import RunOptions

    if file.is_dir():
        file /= "tournaments.yaml"
    if not run.run_tournaments(file, RunOptions(**option_values), dry_run):
        sys.exit(1)


@click.command("report")
@add_results_argument
def report_results(results_directory: Path) -> None:
    """Rewrite the result files, and print the standings.

    DIR is the results directory. This command is safe during a run.
    """
    from orchestrator.cli.commands import report

    report.run_report(results_directory)


@click.command("publish")
@add_results_argument
def publish_results(results_directory: Path) -> None:
    """Freeze the results, and write a directory for each group.

    DIR is the results directory. A group's directory contains its results, faults, logs and games.
    These reveal the deals, so `run` does not reuse them for a later submission by default.
    """
    from orchestrator.cli.commands import publish

    publish.run_publish(results_directory)


@click.command("replay")
@click.argument("game_id")
@results_option
@click.option("--out", "output_path", type=FILE, help="The output file. Default: GAME_ID.html.")
def write_replay(game_id: str, results_directory: Path, output_path: Path | None) -> None:
    """Write one stored game as an HTML page."""
    from orchestrator.cli.commands.replay import run_replay

    run_replay(results_directory, game_id, output_path or Path(f"{game_id}.html"))


@click.command("rerun")
@click.argument("game_id")
@results_option
@limit_option
@click.option(
    "--player",
    "replacements",
    multiple=True,
    metavar="GROUP=PATH",
    help="Replace GROUP's submission with the one at PATH.",
)
@sandbox_option
def rerun_game(game_id: str, results_directory: Path, **option_values: Any) -> None:
    """Play one game again, for an appeal.

    The new result is compared with the stored result. The store and the standings do not change.
    """
    from orchestrator.cli.commands.rerun import run_rerun
    from orchestrator.services.rerun import RerunOptions

    run_rerun(results_directory, game_id, RerunOptions(**option_values))


@click.command("verify")
@add_results_argument
def verify_results(results_directory: Path) -> None:
    """Score every game again from its recorded moves.

    DIR is the results directory. The exit status is 1 if any result differs from the stored result.
    """
    from orchestrator.cli.commands.verify import run_verify

    if not run_verify(results_directory):
        sys.exit(1)


@click.command("doctor")
@click.option("--image", help="Test only this Docker image, as the players' runtime.")
@click.option(
    "--sandbox",
    type=click.Choice([BackendName.DOCKER.value, BackendName.NATIVE.value]),
    help="Test only this sandbox backend.",
)
def diagnose_host(image: str | None, sandbox: str | None) -> None:
    """Test the sandbox backends, and suggest fixes.

    The exit status is 1 if no backend with isolation works, or if an installed language fails in
    the first one that does.
    """
    from orchestrator.cli.commands.doctor import run_doctor

    if not run_doctor(image, sandbox):
        sys.exit(1)


COMMANDS = [
    create_course,
    run_tournaments,
    report_results,
    publish_results,
    write_replay,
    rerun_game,
    verify_results,
    diagnose_host,
]

"""Commands that connect a course to its learning management system (LMS), and answer appeals."""

from pathlib import Path
from typing import Any

import click

from orchestrator.cli.options import DIRECTORY, FILE, add_results_argument, results_option


@click.command("import")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--game", required=True, metavar="GAME", help="The game that the submissions play.")
@click.option(
    "--course",
    "course_path",
    type=FILE,
    default="tournaments.yaml",
    help="The course file. Default: tournaments.yaml.",
)
@click.option(
    "--format",
    "format_name",
    metavar="NAME",
    help="canvas, moodle, gradescope or clones. Default: detected.",
)
@click.option(
    "--pattern",
    metavar="REGEX",
    help="For another LMS: a regular expression for each entry's path, with the named groups id "
    "and file.",
)
def import_download(path: Path, game: str, course_path: Path, **option_values: Any) -> None:
    """Import an LMS's bulk download of submissions.

    PATH is a zip file or a directory. Each group's files become submissions/GAME/GROUP, and a
    replaced version is kept. Prints who is new, changed, late, missing and unmatched.
    """
    from orchestrator.cli.commands.download_import import run_import
    from orchestrator.services.download_import import ImportOptions

    run_import(course_path, game, path, ImportOptions(**option_values))


@click.command("grades")
@add_results_argument
@click.option("--gradebook", "gradebook_path", type=FILE, help="A gradebook exported by the LMS.")
@click.option("--column", "column_title", metavar="NAME", help="The gradebook's column to fill.")
@click.option(
    "--out",
    "output_path",
    type=FILE,
    help="The filled gradebook. Without --gradebook, the file to write instead of DIR/grades.csv.",
)
@click.option(
    "--course", "course_path", type=FILE, help="The course file. Default: that of the last run."
)
def write_grades(results_directory: Path, **option_values: Any) -> None:
    """Write a grade for every student, and explain it.

    DIR is the results directory. With --gradebook, also fill one column of the LMS's gradebook.
    """
    from orchestrator.cli.commands.grades import run_grades
    from orchestrator.services.grading import GradingOptions

    options = GradingOptions(**option_values)
    if (options.gradebook_path or options.column_title) and not (
        options.gradebook_path and options.column_title and options.output_path
    ):
        raise click.UsageError("Pass --gradebook, --column and --out together.")
    run_grades(results_directory, options)


@click.command("extract")
@click.argument("game_id")
@click.argument("group")
@results_option
@click.option(
    "--out", "output_directory", type=DIRECTORY, required=True, help="A new or empty directory."
)
def extract_submission(
    game_id: str, group: str, results_directory: Path, output_directory: Path
) -> None:
    """Write the submission with which GROUP played one game."""
    from orchestrator.console import print_result
    from orchestrator.services import extraction

    file_count = extraction.extract_submission(results_directory, game_id, group, output_directory)
    print_result(
        f"Wrote {file_count} {'file' if file_count == 1 else 'files'} to {output_directory}"
    )


COMMANDS = [import_download, write_grades, extract_submission]

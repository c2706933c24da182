"""The example course that ships as package data."""

import shutil
from pathlib import Path

from orchestrator.errors import UserError

EXAMPLE_COURSE_DIRECTORY = Path(__file__).with_name("course")


def find_example_submissions(
    game_name: str, course_directory: Path = EXAMPLE_COURSE_DIRECTORY
) -> dict[str, Path]:
    """Return the submission directories of `game_name` in `course_directory`, by group."""
    paths = (course_directory / "submissions" / game_name).glob("*/")
    return {path.name: path for path in sorted(paths)}


def write_course(directory: Path) -> None:
    """Copy the example course to `directory`. Raise `UserError` rather than overwrite a course."""
    names = ["tournaments.yaml", "submissions"]
    if existing_names := [name for name in names if (directory / name).exists()]:
        raise UserError(
            f"{directory} already contains {' and '.join(existing_names)}; choose another directory"
        )
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(EXAMPLE_COURSE_DIRECTORY, directory, ignore=ignore, dirs_exist_ok=True)

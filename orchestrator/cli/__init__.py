"""The `tourney` command.

`staff`, `groups` and `authoring` declare the commands. Each callback imports its implementation
lazily, so that `--help` starts quickly and only `run` imports Ray.
"""

import os
import sys

import click

from orchestrator import __version__
from orchestrator.cli import authoring, grading, groups, server, staff

_INTERRUPTED_EXIT_STATUS = 130
_WINDOWS_MESSAGE = (
    "Error: tourney does not run on Windows itself. Install WSL2 with `wsl --install`, "
    "then install and run tourney in its Linux shell."
)


@click.group(
    "tourney",
    commands=[
        *staff.COMMANDS,
        *grading.COMMANDS,
        *groups.COMMANDS,
        *server.COMMANDS,
        *authoring.COMMANDS,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def tourney() -> None:
    """Run tournaments among student programs.

    Staff start with `tourney init DIR`, and groups with `tourney new GAME DIR`.
    """


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    if sys.platform == "win32":
        sys.exit(_WINDOWS_MESSAGE)
    # The matrices are small, and OpenBLAS's idle threads spin on the cores that the workers use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(_run_command())
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED_EXIT_STATUS)
    except Exception as error:
        sys.exit(_report_error(error))


def _run_command() -> int:
    try:
        return int(tourney.main(prog_name="tourney", standalone_mode=False) or 0)
    except Exception as error:
        from orchestrator.cli.container_mode import resume_command

        return resume_command(tourney, error)


def _report_error(error: Exception) -> int:
    """Print an expected error and return the exit status. Re-raise any other error."""
    import sqlite3

    from engines.catalog import GameLoadError
    from orchestrator.console import print_status
    from orchestrator.errors import EngineError, InvalidSubmissionError, RunError, UserError
    from sandbox.errors import SandboxError

    if isinstance(error, UserError | InvalidSubmissionError | GameLoadError):
        print_status(f"Error: {error}")
        return 2
    if isinstance(error, EngineError):
        print_status(f"Error: the game's rules failed.\n{error}")
    elif isinstance(error, sqlite3.Error):
        print_status(f"Error: the store failed: {error}. Games that are already stored are intact.")
    elif isinstance(error, RunError | SandboxError | OSError):
        print_status(f"Error: {error}")
    else:
        raise error
    return 1

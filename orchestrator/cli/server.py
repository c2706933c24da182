"""The commands of the course's server."""

import sys
from pathlib import Path

import click

_DEFAULT_HOST, _DEFAULT_PORT = "127.0.0.1", 8000


def _resolve_course_path(_: click.Context, __: click.Parameter, path: Path) -> Path:
    return path / "tournaments.yaml" if path.is_dir() else path


_course_argument = click.argument(
    "file",
    type=click.Path(path_type=Path),
    default="tournaments.yaml",
    callback=_resolve_course_path,
)


@click.command("serve")
@_course_argument
@click.option(
    "--host",
    default=_DEFAULT_HOST,
    metavar="HOST",
    help=f"The address to listen on. Default: {_DEFAULT_HOST}.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=_DEFAULT_PORT,
    metavar="N",
    help=f"The port to listen on; 0 selects a free one. Default: {_DEFAULT_PORT}.",
)
@click.option(
    "--workers",
    "worker_count",
    type=click.IntRange(min=0),
    metavar="N",
    help="The number of workers for practice games; 0 only checks uploads. Default: one per core.",
)
def serve_course(file: Path, host: str, port: int, worker_count: int | None) -> None:
    """Run the course's server: uploads, checks and a live practice board.

    FILE is a tournaments.yaml, or a directory that contains one. Default: tournaments.yaml.
    `tourney links` prints the links that open it. Stop it with Ctrl-C.
    """
    from orchestrator.cli.commands.serve import run_server

    run_server(file, host, port, worker_count)


@click.command("links")
@_course_argument
@click.option(
    "--base-url",
    default=f"http://{_DEFAULT_HOST}:{_DEFAULT_PORT}",
    metavar="URL",
    help=f"The server's address, as groups reach it. Default: http://{_DEFAULT_HOST}:{_DEFAULT_PORT}.",
)
def print_links(file: Path, base_url: str) -> None:
    """Print each group's secret link, and staff's, as CSV.

    The groups are those on the roster and those with a submission. A link stays the same until
    staff revoke it. The server need not be running.
    """
    from orchestrator.console import print_result
    from orchestrator.services.server.links import format_links_csv

    print_result(format_links_csv(file, base_url).rstrip("\n"))


@click.command("submit")
@click.argument("url")
@click.argument("game")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
def submit_player(url: str, game: str, path: Path) -> None:
    """Upload a submission to the course's server, and wait for its check.

    URL is your group's link. PATH is a directory, an archive or a source file. The exit status is
    0 if the upload became the active version, 1 if it failed the check, and 2 if it was rejected
    or came after the deadline.
    """
    from orchestrator.cli.commands.submit import run_submit

    sys.exit(run_submit(url, game, path))


COMMANDS = [serve_course, print_links, submit_player]

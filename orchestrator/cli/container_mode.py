"""Repeats a command inside a container, if its sandbox cannot be started from this host."""

import sys

import click

from orchestrator.console import print_status
from orchestrator.errors import UnfetchedResultsError
from sandbox.errors import ContainerRequiredError

_COMMANDS = ["run", "rerun", "play", "check", "compare", "doctor"]


def resume_command(group: click.Group, error: Exception) -> int:
    """Complete the command that raised `error` and return its exit status, or raise `error`."""
    if not isinstance(error, ContainerRequiredError | UnfetchedResultsError):
        raise error
    from orchestrator.services.container.command_files import list_command_files
    from orchestrator.services.container.launcher import recover_results, run_in_container

    if isinstance(error, UnfetchedResultsError):
        recover_results(error.directory)
        try:
            return int(group.main(prog_name="tourney", standalone_mode=False) or 0)
        except ContainerRequiredError as next_error:
            return resume_command(group, next_error)
    name, *arguments = sys.argv[1:]
    if name not in _COMMANDS:
        raise error
    parameters = group.commands[name].make_context(name, arguments).params
    if parameters.get("address"):
        raise error
    print_status("Running in a container, since Docker cannot share a socket with this host.")
    return run_in_container(sys.argv[1:], list_command_files(name, parameters))

"""Parameter types and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sandbox.backends.names import BackendName

FILE = click.Path(dir_okay=False, path_type=Path)
DIRECTORY = click.Path(file_okay=False, path_type=Path)

sandbox_option = click.option(
    "--sandbox",
    type=click.Choice([name.value for name in BackendName]),
    help="The sandbox backend. auto selects docker if it is available, otherwise native. "
    "native-insecure also runs without namespaces, and none has no isolation: use those two only "
    "for trusted code.",
)
limit_option = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set move_seconds, game_seconds, start_seconds, memory_mb or group_memory_mb. "
    "0 disables the limit.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

_DEFAULT_RESULTS_DIRECTORY = Path("results")

results_option = click.option(
    "--results",
    "results_directory",
    type=DIRECTORY,
    default=_DEFAULT_RESULTS_DIRECTORY,
    help="The results directory. Default: results.",
)


def add_results_argument(callback: Callable[..., None]) -> Callable[..., None]:
    """Accept the results directory either as the argument DIR or as `--results`."""

    @click.argument("argument_value", metavar="[DIR]", type=DIRECTORY, required=False)
    @click.option(
        "--results",
        "option_value",
        type=DIRECTORY,
        help="The results directory, as an alternative to DIR. Default: results.",
    )
    @functools.wraps(callback)
    def invoke_callback(
        argument_value: Path | None, option_value: Path | None, **other_values: Any
    ) -> None:
        if argument_value and option_value:
            raise click.UsageError("Pass the results directory once: as DIR, or with --results.")
        callback(argument_value or option_value or _DEFAULT_RESULTS_DIRECTORY, **other_values)

    return invoke_callback

"""`tourney replay`: write a stored game as an HTML page."""

from pathlib import Path

from orchestrator.cli.commands.output import open_output_file
from orchestrator.console import print_result
from orchestrator.services.replay import render_replay_page


def run_replay(results_directory: Path, game_id: str, output_path: Path) -> None:
    """Write the replay page of `game_id` to `output_path`."""
    html = render_replay_page(results_directory, game_id)
    with open_output_file(output_path) as file:
        file.write(html.encode())
    print_result(f"Wrote {output_path}")

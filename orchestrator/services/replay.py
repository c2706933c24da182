"""Render the replay page of a stored game."""

from pathlib import Path

from orchestrator.reporting.replay_page import render_stored_replay
from orchestrator.services.course_lookup import read_display_schedule
from orchestrator.storage.store import Store


def render_replay_page(results_directory: Path, game_id: str) -> str:
    """Return the HTML page of the game whose id is or starts with `game_id`."""
    with Store.open_for_reading(results_directory) as store:
        return render_stored_replay(store, game_id, read_display_schedule(store).presentation)

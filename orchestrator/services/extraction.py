"""Writes the submission that played a stored game."""

from pathlib import Path

from orchestrator.errors import UserError
from orchestrator.formatting import suggest_name
from orchestrator.storage.store import Store
from orchestrator.submissions.file_tree import write_files
from orchestrator.submissions.loader import unpack_tar


def extract_submission(
    results_directory: Path, game_id: str, group: str, output_directory: Path
) -> int:
    """Write the group's files into a new or empty `output_directory`, and return their count."""
    with Store.open_for_reading(results_directory) as store:
        entrants = store.read_game(game_id).provenance.entrants
        hashes = {entrant.group: entrant.submission for entrant in entrants}
        if group not in hashes:
            raise UserError(f"{group!r} did not play in {game_id}; {suggest_name(group, hashes)}")
        archive = store.read_submission(hashes[group])
    if archive is None:
        raise UserError(f"{results_directory} does not contain the submission of {group}")
    if any(output_directory.glob("*")):
        raise UserError(f"--out {output_directory} is not empty; name a new directory")
    files = unpack_tar(archive)
    write_files(files, output_directory)
    return len(files)

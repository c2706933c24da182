"""Copies selected games to a new store that holds no seed, schedule or submission."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from more_itertools import chunked
from msgspec.msgpack import Decoder

from engines import catalog
from orchestrator.model.results import SeatLog
from orchestrator.model.schedule import Schedule
from orchestrator.model.stored_game import EncodedGame, GameProvenance
from orchestrator.storage.store import Store

_GAMES_PER_TRANSACTION = 2000
_decode_provenance = Decoder(GameProvenance).decode


def export_games(
    store: Store,
    output_directory: Path,
    game_ids: Iterable[str],
    logs: Iterable[tuple[str, SeatLog]],
    rename_groups: Callable[[EncodedGame], EncodedGame] | None = None,
) -> None:
    """Write a store with `game_ids`, their setups, and only the given (game id, log) pairs."""
    logs_by_game: dict[str, list[SeatLog]] = defaultdict(list)
    for game_id, log in logs:
        logs_by_game[game_id].append(log)
    setup_hashes: set[str] = set()
    with Store.open_for_writing(output_directory) as target:
        # Sorted ids follow the primary key order of both stores.
        for chunk in chunked(sorted(game_ids), _GAMES_PER_TRANSACTION):
            games = [store.read_encoded_game(game_id) for game_id in chunk]
            for game in games:
                game.logs = logs_by_game.get(game.id, [])
                setup_hashes.add(_decode_provenance(game.provenance).setup_hash)
            target.add_games(map(rename_groups, games) if rename_groups else games)
        setups = [store.read_setup(setup_hash) for setup_hash in sorted(setup_hashes)]
        game_directories = {
            name: path
            if catalog.is_library_reference(path)
            else os.path.relpath((store.directory / path).resolve(), output_directory.resolve())
            for name, path in store.read_schedule().game_directories.items()
            if any(setup.game == name for setup in setups)
        }
        with target.transaction():
            for setup in setups:
                target.write_setup(setup)
            target.write_schedule(
                Schedule("", [], game_directories, has_renamed_groups=bool(rename_groups))
            )

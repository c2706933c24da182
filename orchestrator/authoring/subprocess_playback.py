"""Plays records back in a subprocess with another hash seed, as a worker or `verify` does."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from engines import catalog
from engines.api import Game
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.transcript import transcribe_record
from orchestrator.gameplay.record import InvalidRecordError
from sandbox.instances.program import write_files


def replay_in_subprocess(
    game: Game[Any], params: Any, records: list[bytes], hash_seed: int
) -> list[list[str]]:
    """Return for each record its transcript lines, or its error message as the only line."""
    environment = {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.TemporaryDirectory() as directory:
        write_files(
            game_copy := Path(directory, game.name), catalog.read_game_sources(game.directory)
        )
        reference = game.name if catalog.is_built_in(game.name) else game_copy
        process = subprocess.run(
            [sys.executable, "-P", "-m", __name__, reference],
            input=msgspec.msgpack.encode([msgspec.json.encode(params), records]),
            env=os.environ | environment,
            cwd=directory,
            capture_output=True,
        )
    if process.returncode:
        raise ConformanceError(
            "the game fails in a subprocess that, like a worker, has only its .py files. Keep "
            f"data in a module or a `File` param:\n{process.stderr.decode(errors='replace')}"
        )
    return msgspec.json.decode(process.stdout.splitlines()[-1], type=list[list[str]])


def _print_transcripts(reference: str) -> None:
    game, transcripts = catalog.load(reference), []
    params_json, records = msgspec.msgpack.decode(sys.stdin.buffer.read())
    params = msgspec.json.decode(params_json, type=game.params)
    for record in records:
        try:
            transcripts.append(transcribe_record(game, params, record).list_lines())
        except InvalidRecordError as error:
            transcripts.append([str(error)])
    print(flush=True)  # terminate any line that the rules printed
    sys.stdout.buffer.write(msgspec.json.encode(transcripts))


if __name__ == "__main__":
    _print_transcripts(sys.argv[1])

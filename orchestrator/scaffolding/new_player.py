"""Write a starter player, for `tourney new`."""

from pathlib import Path
from typing import Any

from engines.api import Game
from orchestrator.errors import UserError
from orchestrator.submissions.build_spec import LANGUAGE_SUPPORT_DIRECTORY


def write_starter(game: Game[Any], directory: Path, language: str) -> list[Path]:
    """Copy the game's starter and the language's support files to `directory`.

    Return the new paths, starting with the file to edit. If any exists, nothing is written.
    """
    sources_by_target = {
        directory / path.relative_to(root): path
        for root in (LANGUAGE_SUPPORT_DIRECTORY / language, _find_starter(game, language))
        for path in root.rglob("*")
        if path.is_file() and "__pycache__" not in path.relative_to(root).parts
    }
    targets = sorted(sources_by_target, key=lambda path: (len(path.parts), path))
    try:
        for target in targets:
            if target.exists() or target.is_symlink():
                raise UserError(f"{target} exists already; choose another directory")
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        for target in targets:
            with target.open("xb") as file:
                file.write(sources_by_target[target].read_bytes())
    except OSError as error:
        raise UserError(f"cannot write {error.filename or directory}: {error.strerror}") from None
    return targets


def _find_starter(game: Game[Any], language: str) -> Path:
    starters_directory = game.directory / "player" / "starters"
    languages = sorted(path.name for path in starters_directory.glob("*") if path.is_dir())
    if language in languages:
        return starters_directory / language
    hint = (
        f"available languages: {', '.join(languages)}"
        if languages
        else f"the game's author can add one in {starters_directory / language}"
    )
    raise UserError(f"{game.name} has no starter in {language}; {hint}")

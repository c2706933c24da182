"""Write a new game's directory from the template, for `tourney new-game`."""

import keyword
import pkgutil
import re
import shlex
from pathlib import Path

import engines
from engines import catalog
from engines.simulator_tree import SIMULATOR_TREE
from orchestrator.errors import UserError
from orchestrator.scaffolding.simulator_game import create_simulator_files

# The template is a working game. In a copy, the game's name replaces this directory's name.
_TEMPLATE_DIRECTORY = Path(__file__).with_name("game_template")


def write_game(name: str, directory: Path, simulator: Path | None = None) -> Path:
    """Write the game to `directory/name`, or `directory` if so named. Return that path.

    With `simulator`, the root of an existing simulator, write its glue instead of the template.
    """
    package_name = name.replace("-", "_")
    _validate_game_name(name, package_name)
    game_directory = directory if directory.resolve().name == name else directory / name
    try:
        if game_directory.exists() and any(
            not entry.name.startswith(".") for entry in game_directory.iterdir()
        ):
            raise UserError(f"{game_directory} is not empty; choose another directory")
        if simulator:
            _write_simulator_game(game_directory, package_name, simulator)
        else:
            _copy_template(game_directory, package_name)
    except OSError as error:
        raise UserError(f"cannot write {game_directory}: {error.strerror}") from None
    return game_directory


def list_next_commands(game_directory: Path) -> list[str]:
    """List shell commands that exercise a game that `write_game` wrote."""
    if str(game_directory).startswith("-"):  # would be parsed as an option
        game_directory = game_directory.absolute()
    game_reference = str(game_directory)
    players = sorted(path.name for path in game_directory.glob("submissions/*/*"))
    is_simulator = (game_directory / SIMULATOR_TREE).is_dir()
    commands = [
        ["test-game", game_reference, *["--update-golden"] * is_simulator],
        ["play", game_reference, *(players[:1] or ["PLAYER"] if is_simulator else players)],
        ["run", str(game_directory / "tournaments.yaml")],
    ]
    if not is_simulator:
        commands.append(["protocol", game_reference])
    return [shlex.join(["tourney", *arguments]) for arguments in commands]


def _validate_game_name(name: str, package_name: str) -> None:
    is_identifier = re.fullmatch(r"[A-Za-z]\w{0,63}", package_name, re.ASCII)
    if not is_identifier or keyword.iskeyword(package_name):
        raise UserError(
            f"invalid game name {name!r}: expected up to 64 letters, digits and underscores, "
            "starting with a letter, and not a Python keyword"
        )
    reserved_names = [
        *catalog.list_game_names(),
        *(module.name for module in pkgutil.iter_modules(engines.__path__)),
    ]
    if package_name.lower() in [reserved.lower().replace("-", "_") for reserved in reserved_names]:
        raise UserError(f"the game name {name} is already in use; choose another")


def _write_simulator_game(game_directory: Path, package_name: str, simulator: Path) -> None:
    for path, content in create_simulator_files(package_name, simulator, game_directory).items():
        (game_directory / path).parent.mkdir(parents=True, exist_ok=True)
        (game_directory / path).write_bytes(content)


def _copy_template(game_directory: Path, package_name: str) -> None:
    placeholder = _TEMPLATE_DIRECTORY.name
    for source in sorted(_TEMPLATE_DIRECTORY.rglob("*")):
        if source.suffix in (".py", ".yaml", ".txt"):
            relative_path = str(source.relative_to(_TEMPLATE_DIRECTORY))
            target = game_directory / relative_path.replace(placeholder, package_name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(source.read_text("utf-8").replace(placeholder, package_name), "utf-8")

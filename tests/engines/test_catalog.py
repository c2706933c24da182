import shutil
from pathlib import Path

import pytest

from engines import catalog


def test_read_game_sources_omits_only_player_starters(tmp_path):
    directory = tmp_path / "starters" / "dice"
    for name in "rules.py", "player/__init__.py", "player/starters/python/player.py":
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    assert list(catalog.read_game_sources(directory)) == ["rules.py", "player/__init__.py"]


def test_load_sets_name_and_directory_of_built_in_game():
    game = catalog.load("mapset")
    assert (game.name, game.directory) == ("mapset", Path(catalog.__file__).parent / "mapset")
    assert game.select_version(1).name == "mapset"
    assert catalog.load("mapset") is game


def test_load_names_game_after_its_directory(tmp_path, request):
    directory = tmp_path / "card-game"
    shutil.copytree(request.config.rootpath / "examples/games/tricks", directory)
    game = catalog.load("card-game", tmp_path)
    assert (game.name, game.directory) == ("card_game", directory)


def test_catalog_reserves_bridges_package_without_listing_it(tmp_path, monkeypatch):
    for name in "engines/bridges", "engines/dice", "course/bridges":
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "__init__.py").touch()
    monkeypatch.setattr(catalog, "_ENGINES_DIRECTORY", tmp_path / "engines")
    assert catalog.list_built_in_games() == ["dice"]
    with pytest.raises(catalog.GameLoadError, match="the name bridges is taken"):
        catalog.load("bridges", tmp_path / "course")


@pytest.mark.parametrize(("name", "expected"), [("gossip", False), ("mapset", True)])
def test_has_multiple_roles(name, expected):
    assert catalog.load(name).has_multiple_roles is expected

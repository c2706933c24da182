"""Follows docs/simulators.md with the example simulator."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engines import catalog
from engines.bridges.simulator.determinism import derive_seed
from orchestrator.errors import InvalidSubmissionError
from orchestrator.gameplay.record import Playback
from orchestrator.reporting.simulator_frames import build_simulator_frames
from orchestrator.scaffolding.new_game import write_game
from orchestrator.services.local_session import LocalOptions, open_local_session
from orchestrator.submissions.detection import detect_build_spec
from sandbox.instances.program import write_files

ROOT = Path(__file__).parents[3]
SIMULATOR = ROOT / "examples/simulators/fishery"
GLUE = SIMULATOR.with_name("fishery_glue.py")
PLAYER = b"from models.player import Player\nclass Mine(Player):\n    pass\n"
LISTING_PLAYER = b"""
import json, pathlib, sys
from models.player import Player

class Lister(Player):
    def choose_catch(self, lake):
        roots = [pathlib.Path(), pathlib.Path(sys.modules["engines"].__file__).parent]
        files = [p.name for root in roots for p in root.rglob("*") if p.suffix in (".py", ".json")]
        print(json.dumps([sorted(set(files)), sorted(vars(lake))]))
        raise ValueError("no catch")
"""


@pytest.fixture(scope="module")
def game_directory(tmp_path_factory):
    directory = write_game("fishery", tmp_path_factory.mktemp("games"), SIMULATOR)
    draft = (directory / "__init__.py").read_text()
    for line in ('base_class="models.player:Player"', 'returns=["models.player:Catch"]'):
        assert line in draft
    assert 'public=["models/player.py"]' in draft
    shutil.copy(GLUE, directory / "__init__.py")
    return directory


@pytest.fixture(scope="module")
def session(docker, game_directory):
    with open_local_session(str(game_directory), LocalOptions(sandbox="docker", seed="1")) as local:
        yield local


def test_guide_shows_the_example_glue():
    assert GLUE.read_text() in (ROOT / "docs/simulators.md").read_text()


def test_play_game_scores_as_the_simulator_does_in_process(session):
    deal = session.create_deal(0)
    lineup = session.build_players(["player_1", "player_2"])
    output = session.create_referee().play_game(deal, lineup)
    command = [sys.executable, "-B", "main.py", str(derive_seed(deal))]
    expected = json.loads(subprocess.check_output(command, cwd=SIMULATOR))
    assert [seat.score for seat in output.seats] == expected
    playback = Playback(session.game, session.game.params(), output.record)
    *_, [[_, method, lake, [(_, catch)]]] = build_simulator_frames(None, deal, playback)
    assert method == "choose_catch"
    assert re.fullmatch(r"Catch\(boat_id=UUID\(\w{8}…\),tons=\d+\)", catch)
    earlier_count = re.search(r"stock.*history.*\[…(\d+) earlier,", str(lake))[1]
    assert int(earlier_count) + str(lake).count("Catch(") == 23


def test_play_game_gives_a_seat_only_public_files_and_fields(session, tmp_path):
    write_files(tmp_path / "lister", {"player.py": LISTING_PLAYER})
    lineup = session.build_players([str(tmp_path / "lister"), "player_2"])
    seat, rival = session.create_referee().play_game(session.create_deal(0), lineup).seats
    files, fields = json.loads(seat.log.splitlines()[0])
    bridge_files = {"__init__.py", "names.py", "seat.py", "seat_modules.py", "seat_values.py"}
    assert set(files) == {"player.py", *bridge_files}
    assert fields == ["history", "stock"]
    assert (seat.score, seat.illegal, rival.illegal) == (0, 12, 0)
    assert "ValueError: no catch" in seat.log


@pytest.mark.slow
def test_run_plays_the_simulator_on_ray_and_verifies(docker, cli, game_directory):
    course = game_directory / "tournaments.yaml"
    course.write_text(course.read_text().replace("{game: .}", "{game: ., repeats: 2}"))
    cli("run", course, "--workers", 1, cwd=game_directory)
    standings = (game_directory / "results/standings.csv").read_text()
    assert all(group in standings for group in ("player_1", "player_2", "random_player"))
    cli("verify", cwd=game_directory)


def test_test_game_accepts_the_example_and_lists_what_seats_receive(cli, game_directory):
    output = cli("test-game", game_directory, "--update-golden").stdout
    assert "  files: models/player.py\n" in output
    assert "  models.player:Lake: stock, history\n" in output


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"bot.py": PLAYER}, "players.submission.bot:Mine"),
        (
            {"player.py": PLAYER + b"open('players/g7/w')", "w": b"", "old.py": PLAYER},
            "players.g7.player:Mine",
        ),
        (
            {"__init__.py": b"from .a.b import Mine as Player3", "a/b.py": PLAYER, "c.py": PLAYER},
            "players.submission:Player3",
        ),
        (
            {"players/g2/player.py": PLAYER, "players/stock.py": PLAYER, "models/player.py": b""},
            "players.g2.player:Mine",
        ),
    ],
)
def test_detect_build_spec_finds_the_class_and_its_directory(game_directory, files, expected):
    spec = detect_build_spec(catalog.load(str(game_directory)), files)
    assert spec.launch["player"].entry == expected
    assert spec.extra["models/player.py"] == (SIMULATOR / "models/player.py").read_bytes()


def test_detect_build_spec_names_the_missing_base_class(game_directory):
    with pytest.raises(InvalidSubmissionError, match=r"extends models\.player\.Player"):
        detect_build_spec(catalog.load(str(game_directory)), {"player.py": b"x = 1"})

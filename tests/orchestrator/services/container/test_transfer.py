"""A command's archive, extracted over the host's files, must resolve its paths the same way."""

import io
import shutil
import tarfile
from pathlib import Path

import pytest

from orchestrator.cli import tourney
from orchestrator.config.course import load_course
from orchestrator.model.schedule import Schedule
from orchestrator.services.container import transfer
from orchestrator.services.container.command_files import list_command_files
from orchestrator.storage.store import Store
from tests.harness.course import write_course

GAME_DIRECTORY = Path(__file__).parents[4] / "examples/games/tricks"


@pytest.fixture
def keep_command_files(tmp_path, monkeypatch):
    """Return a function that deletes the files in `tmp_path` that a command does not upload."""
    monkeypatch.chdir(tmp_path)

    def replace_with_archive(name, *arguments):
        parameters = tourney.commands[name].make_context(name, list(arguments)).params
        files, archive = list_command_files(name, parameters), io.BytesIO()
        transfer.write_archive(archive, files.inputs, [], files.results_directory)
        for path in tmp_path.iterdir():
            path.unlink() if path.is_symlink() or path.is_file() else shutil.rmtree(path)
        archive.seek(0)
        with tarfile.open(fileobj=archive) as tar:
            members = [each for each in tar if Path("/", each.name).is_relative_to(tmp_path)]
            tar.extractall("/", members, filter="fully_trusted")

    return replace_with_archive


def test_run_uploads_course_behind_symlinks(tmp_path, keep_command_files):
    shutil.copytree(GAME_DIRECTORY, tmp_path / "shared/tricks")
    (tmp_path / "real").mkdir()
    write_course(tmp_path / "real", {"a": {"game": "./tricks"}, "b": {"game": "skittles"}})
    (tmp_path / "real/tricks").symlink_to("../shared/tricks")
    (tmp_path / "link").symlink_to("real")
    (tmp_path / "private").touch()
    (tmp_path / "real/submissions/skittles/taster/link").symlink_to(tmp_path / "private")
    keep_command_files("run", "link")
    course = load_course(Path("link/tournaments.yaml"))
    assert course.tournaments[0].game_directory == tmp_path / "shared/tricks"
    assert (course.submissions / "skittles/taster/player.py").is_file()
    assert (course.submissions / "skittles/taster/link").is_symlink()
    assert not (tmp_path / "private").exists()


def test_rerun_uploads_stored_game_and_replacement(tmp_path, keep_command_files, monkeypatch):
    shutil.copytree(GAME_DIRECTORY, tmp_path / "games/tricks")
    with Store.open_for_writing(tmp_path / "out") as store:
        store.write_schedule(Schedule("seed", [], game_directories={"tricks": "./../games/tricks"}))
    (tmp_path / "fixed.py").touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    keep_command_files("rerun", "id", "--results", "out", "--player", "a=b=~/fixed.py")
    with Store.open_for_reading(Path("out")) as store:
        assert store.load_game("tricks").directory == tmp_path / "games/tricks"
    assert (tmp_path / "fixed.py").exists()


def test_play_uploads_only_its_arguments(tmp_path, keep_command_files):
    write_course(tmp_path, {"t": {"game": "skittles"}})
    for name in "player.py", "map.txt":
        (tmp_path / name).touch()
    options = "--from", "tournaments.yaml", "-p", "map=map.txt", "-p", "separator=."
    keep_command_files("play", "skittles", "player.py", *options)
    assert {path.name for path in tmp_path.iterdir()} == {
        "map.txt",
        "player.py",
        "tournaments.yaml",
    }


def test_map_symlinks_keeps_top_level_directory():
    """Like /tmp on macOS, Debian's /bin is a link that must not replace the image's."""
    assert transfer._map_symlinks(Path("/bin/cat")) == {Path("/bin/cat"): Path("/usr/bin/cat")}

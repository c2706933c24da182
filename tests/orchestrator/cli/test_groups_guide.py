"""Run the examples of docs/groups.md."""

import fcntl
import os
import re
import shlex
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from engines import catalog
from orchestrator.scaffolding.new_player import write_starter
from orchestrator.submissions.detection import detect_build_spec

GUIDE = (Path(__file__).parents[3] / "docs" / "groups.md").read_text()


def list_code_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


@pytest.mark.slow
def test_guide_commands_succeed_in_order(tmp_path, cli):
    (tmp_path / "submissions").mkdir()
    (tmp_path / "tournaments.yaml").write_text("tournaments: {sweets: {game: skittles}}")
    lines = [line for block in list_code_blocks("sh") for line in block.splitlines()]
    for program, *arguments in map(shlex.split, lines):
        if program == "tourney":
            output = cli(*arguments, cwd=tmp_path).stdout
            assert not re.search("is out|illegal replies", output)
        else:
            subprocess.run([program, *arguments], cwd=tmp_path, check=True)
    assert output.startswith("ok")
    assert "<html" in (tmp_path / "game.html").read_text()
    assert '"type":"eat"' in (tmp_path / "game.txt").read_text()


def test_guide_manifests_produce_documented_build_specs():
    source = b"""package mapthatset.g7; import mapthatset.sim.*;
        class Careful extends Guesser {} class Hasty extends Guesser {}
        class Tricky extends Mapper {}"""
    entry_spec, run_spec = (
        detect_build_spec(
            catalog.load("mapset"), {"A.java": source, "submission.yaml": manifest.encode()}
        )
        for manifest in list_code_blocks("yaml")
    )
    expected_classes = re.findall(r"mapthatset\S+", GUIDE)
    assert [launch.argv[-1] for launch in entry_spec.launch.values()] == expected_classes
    assert (run_spec.build, list(run_spec.launch)) == ("make", ["guesser"])


def test_guide_debug_command_stops_in_player_frame(tmp_path):
    (player_path,) = write_starter(catalog.load("skittles"), tmp_path / "mine", "python")
    breakpoint_code = "        if self.id == request.round == 0:\n            breakpoint()\n"
    source, replacement_count = re.subn(
        r"    def eat\(.*\n", rf"\g<0>{breakpoint_code}", player_path.read_text()
    )
    assert replacement_count == 1
    player_path.write_text(source)
    command = shlex.split(next(block for block in list_code_blocks("sh") if "--no-limits" in block))
    master_fd, slave_fd = os.openpty()
    os.write(master_fd, b"p 'holding', sum(self.hand)\nc\n")
    subprocess.run(
        [sys.executable, "-Pm", "orchestrator.cli", *command[1:]],
        cwd=tmp_path,
        stdin=slave_fd,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        check=True,
        timeout=120,
    )
    terminal_output = os.read(master_fd, 1 << 16)
    os.close(master_fd)
    os.close(slave_fd)
    assert b"('holding', 100)" in terminal_output

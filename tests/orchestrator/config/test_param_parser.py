import subprocess
import sys

import pytest

from orchestrator.config.param_parser import parse_limit_pairs, parse_param_pairs
from orchestrator.errors import UserError
from orchestrator.model.hashing import hash_value
from orchestrator.model.params import get_display_params
from sandbox.limits import Limits
from tests.harness.tournaments import load_game

SKITTLES, PUZZLE = load_game("skittles"), load_game("puzzle")


def test_parse_param_pairs_overrides_base_and_defaults():
    params = parse_param_pairs(SKITTLES, ["packet = 7"], {"players": 3, "packet": 20})
    assert params == {"players": 3, "packet": 7, "colors": 5, "taste_mean": 0.5}


@pytest.mark.parametrize(
    "spellings",
    [
        [[], ["noise=1"], ["noise=1.0"], ["wrap=no"], ["weights=[]"]],
        [["noise=.5"], ["noise=0.50"], ["noise=5e-1"]],
        [["noise=0"], ["noise=-0.0"]],
        [["seats=10", "mode=hard"], ["mode=hard", "seats=010"]],
    ],
)
def test_parse_param_pairs_normalizes_equal_params(spellings):
    assert len({hash_value(parse_param_pairs(PUZZLE, pairs)) for pairs in spellings}) == 1


def test_parse_param_pairs_accepts_lists_and_text():
    params = parse_param_pairs(PUZZLE, ["weights=[1, 2]", "note=[a=b] #c"])
    assert (params["weights"], params["note"]) == ([1, 2], "[a=b] #c")


def test_parse_param_pairs_normalizes_windows_instance_file(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbf1\r\n2\r\n")
    params = parse_param_pairs(PUZZLE, [f"board={tmp_path / 'a.txt'}"])
    assert params["board"] == {"name": "a.txt", "text": "1\n2\n"}
    assert get_display_params(PUZZLE, params)["board"] == "a.txt"


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("seats", "-p seats: write it as KEY=VALUE"),
        ("saets=1", "did you mean 'seats'"),
        ("seats=many", "a whole number"),
        ("board=missing.txt", "cannot read missing.txt"),
    ],
)
def test_parse_param_pairs_reports_invalid_pair(pair, message):
    with pytest.raises(UserError, match=message):
        parse_param_pairs(PUZZLE, [pair])


def test_parse_limit_pairs_merges_normalizes_and_validates():
    assert parse_limit_pairs(["move_seconds=0"], Limits(memory_mb=9)) == Limits(
        move_seconds=0, memory_mb=9
    )
    default_limits = [parse_limit_pairs(pairs, Limits()) for pairs in ([], ["move_seconds=2"])]
    assert hash_value(default_limits[0]) == hash_value(default_limits[1])
    with pytest.raises(UserError, match="--limit memory_mb=-1: memory_mb: must be >= 0"):
        parse_limit_pairs(["memory_mb=-1"], Limits())


def test_config_imports_no_heavy_library():
    code = (
        "import sys, orchestrator.config.course; "
        "print(*{'numpy', 'scipy', 'rich'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""

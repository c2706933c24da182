import pytest

from engines import catalog
from orchestrator.authoring.declaration_checks import get_brief_params
from orchestrator.authoring.errors import ConformanceError
from orchestrator.authoring.golden import check_golden_file, get_golden_path, write_golden_file


def check_game(directory):
    game = catalog.load(str(directory))
    check_golden_file(game, get_brief_params(game))


def test_check_golden_file_fails_until_file_is_written(create_game):
    directory = create_game()
    (directory / "golden.txt").unlink()
    with pytest.raises(ConformanceError, match=r"golden\.txt is missing$"):
        check_game(directory)
    game = catalog.load(str(directory))
    write_golden_file(game, get_brief_params(game))
    check_game(directory)
    assert 'seat 1 → {"type":"start","hand":[1,2,3,4,5]}' in get_golden_path(game).read_text(
        "utf-8"
    )


def test_check_golden_file_accepts_bom_and_crlf(create_game):
    path = create_game() / "golden.txt"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    check_game(path.parent)


@pytest.mark.parametrize("end_offset", [0, 200, -30])
def test_check_golden_file_rejects_truncated_file(create_game, end_offset):
    path = create_game() / "golden.txt"
    path.write_bytes(path.read_bytes()[:end_offset])
    with pytest.raises(ConformanceError, match="cannot be played back"):
        check_game(path.parent)


def test_check_golden_file_detects_change_in_omitted_seat(create_game):
    directory = create_game(
        ("__init__.py", '{"cards": 5}', '{"cards": 5, "players": 9}'),
        ("rules.py", "[Start(hand) for hand in hands]", "[*map(Start, hands[1:]), Start(LAST)]"),
        ("rules.py", "def play", "LAST = [1]\ndef play"),
    )
    game = catalog.load(str(directory))
    write_golden_file(game, get_brief_params(game))
    game.play.__globals__["LAST"] = [2]
    with pytest.raises(ConformanceError, match="expected: A hash of all messages"):
        check_game(directory)


def test_check_golden_file_ignores_last_float_digits(create_game):
    directory = create_game(
        ("rules.py", "Outcome(scores", "Outcome([s * (1 + 1e-15) for s in scores]")
    )
    check_game(directory)

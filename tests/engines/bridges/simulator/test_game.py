import random
import sys
import textwrap
from pathlib import Path

import pytest

from engines import catalog
from engines.api import Deal
from engines.bridges.simulator.declaration import GlueError
from sandbox.instances.program import write_files
from tests.engines.recorded_game import RecordedGame

GLUE = """
from msgspec import Struct
from engines.bridges.simulator import *

def run(params, players, seed):
    from core.engine import play
    return play(players)

class Params(Struct):
    pass

options = dict(run=run, seat_count=2, worst_score=-1, base_class="base:Player", public=["base.py"])
GAME = create_game(Simulator(**options | dict({options})), title="T", version=1, params=Params)
"""
BASE = """
class Player:
    def __init__(self):
        self.id = 7
    def move(self, *args): ...
class Box:
    pass
"""
PLAY_ONCE = "return [cls().move() for cls in players]"
CATCH_ALL = """
player = players[0]()
try:
    {}
except BaseException:
    pass
return [1, 1]
"""


@pytest.fixture
def load_game(tmp_path):
    def write_and_load(body, options="", name="bridged", files={}):  # noqa: B006
        engine = "from base import *\ndef play(players):\n" + textwrap.indent(body, "    ")
        tree = {"base.py": BASE, "core/engine.py": engine, **files}
        sources = {f"simulator-tree/{path}": text for path, text in tree.items()}
        sources["__init__.py"] = GLUE.format(options=options)
        write_files(tmp_path / name, {path: text.encode() for path, text in sources.items()})
        return catalog.load(str(tmp_path / name))

    return write_and_load


def start_game(game, key=b"deal"):
    deal = Deal(key)
    return RecordedGame(game.play(game.params(), deal), deal).submit_replies({}, {})


def finish_game(recorded, replies=({"value": 3}, {"value": 5})):
    """Answer each call of `move` with the seat's member of `replies`, and return the scores."""
    while recorded.step:
        ((seat, request),) = recorded.step.requests.items()
        recorded.submit_replies(replies[seat] if getattr(request, "method", "") == "move" else {})
    return list(recorded.outcome.scores)


def test_proxy_answers_the_attributes_of_the_base_class_without_the_seat(load_game):
    game = load_game("return [(p := cls()).id + p.move() for cls in players]")
    assert finish_game(start_game(game)) == [10, 12]


@pytest.mark.parametrize(
    ("statement", "options", "message"),
    [
        ("player.move(lambda: 1)", "", "cannot be imported by a seat"),
        ("player.move(play)", "", "add 'core/engine.py' to `public`"),
        ("player.move(player)", "", "cannot be sent to a seat"),
        ("player.move()", "rewrite_arguments={'move': lambda: 1 / 0}", "ZeroDivisionError"),
        ("player.move()", "checks={'move': lambda value: missing}", "NameError"),
        ("player.move()", "checks={'mvoe': bool}", "`checks` names"),
        ("player.move()", "returns=['base:Missing']", "has no attribute 'Missing'"),
        ("player.other()", "", "add it to `methods`"),
        ("player.hand = []", "", "Add it to `attributes`"),
        ("from players.g1.player import Player1; Player1()", "", "runs only in seats"),
        (
            "import concurrent.futures as f; f.ThreadPoolExecutor().submit(player.move).result()",
            "",
            "another thread",
        ),
    ],
)
def test_play_fails_on_a_glue_error_that_the_simulator_catches(
    load_game, statement, options, message
):
    with pytest.raises(GlueError, match=message):
        finish_game(start_game(load_game(CATCH_ALL.format(statement), options)))


HANDLERS = [
    "try:\n    players(Box)\nexcept Exception as error:\n    pass",
    "try:\n    players(Box)\nexcept:\n    pass",
    "try:\n    players(Box)\nfinally:\n    return [1, 1]",
    "import contextlib\nwith contextlib.suppress(Exception):\n    players(Box)",
]


def load_callback_game(load_game, expression, handler):
    """Return a game whose glue passes an unguarded callback, which evaluates `expression`."""
    body = f"{handler}\nreturn [1, 1]"
    play = "__import__('core.engine').engine.play"
    files = {"base.py": BASE + "    class Error(Exception): ...\n    def fail(): 1 / 0"}
    return load_game(body, f"run=lambda p, seats, s: {play}(lambda Box: {expression})", files=files)


@pytest.mark.parametrize("handler", HANDLERS)
def test_play_fails_on_a_caught_error_of_an_unguarded_callback(load_game, handler):
    with pytest.raises(GlueError, match="NameError"):
        finish_game(start_game(load_callback_game(load_game, "missing", handler)))


@pytest.mark.parametrize(
    "expression",
    ["Box.fail()", "(_ for _ in ()).throw(Box.Error)", "next(iter(()))", "seats[0]().move()"],
)
def test_play_lets_the_simulator_catch_an_error_that_is_not_the_glues(load_game, expression):
    game = load_callback_game(load_game, expression, HANDLERS[0])
    assert finish_game(start_game(game), [None, None])[1] == 1


@pytest.mark.parametrize("reply", [None, {"error": "ValueError"}, {"value": {"ref": 9}}, b"{"])
def test_play_gives_the_worst_score_to_a_seat_without_a_legal_reply(load_game, reply):
    recorded = start_game(load_game(PLAY_ONCE, "default_moves={'move': lambda: 100}"))
    assert finish_game(recorded, [reply, {"value": -5}]) == [-5, -5]
    assert [seat for seat, _ in recorded.illegal_replies] == ([0] if reply else [])


@pytest.mark.parametrize(
    ("options", "expected"), [("unfinished_score=2", 2), ("", 0), ("lower_is_better=True", -2)]
)
def test_play_ranks_the_other_seats_above_one_that_ends_the_simulator(load_game, options, expected):
    recorded = start_game(load_game(PLAY_ONCE, options))
    assert finish_game(recorded, [None, {"value": 5}]) == [-1, expected]


COLLECT = "moves = [cls().move() for cls in players]\n"


@pytest.mark.parametrize(
    ("body", "moves", "expected_seats"),
    [
        ("for cls in players:\n    move = cls().move()\n    1 / move", [1, 0], [1]),
        ("for cls in players:\n    a, b = cls().move()\n    [[0]][a][b]", [[0, 0], [0, 1]], [1]),
        (COLLECT + "return [1 / move for move in moves]", [0, 1], [0]),
        (COLLECT + "for i in range(2):\n    moves[i][0]", [[], [1]], [0]),
        (COLLECT + "def f(m):\n    n = len(m)\n    1 / n\nlist(map(f, moves))", [[], [1]], [0]),
        (COLLECT + "return [1 / move for move in moves]", [0, 0], [0, 1]),
        ("a = players[0]().move()\nb = players[1]().move()\na[0]", [[], [1]], [0]),
        (PLAY_ONCE, [{"float": "nan"}, 1], [0]),
    ],
)
def test_play_forfeits_the_seats_whose_moves_break_the_simulator(
    load_game, body, moves, expected_seats
):
    recorded = start_game(load_game(body, "unfinished_score=2"))
    scores = finish_game(recorded, [{"value": move} for move in moves])
    assert scores == [-1 if seat in expected_seats else 2 for seat in range(2)]
    assert [seat for seat, _ in recorded.illegal_replies] == expected_seats


@pytest.mark.parametrize(
    ("body", "options", "message"),
    [
        ("players[0]()\n1 / 0", "", r"simulator-tree/core/engine\.py"),
        (COLLECT + "moves[0] + [moves[1]]", "", "uses no single seat's move"),
        (COLLECT + "{}['key']", "", "uses no single seat's move"),
        ("for cls in players:\n    i = cls().move() - 2\n    [0, 0][i]", "", "no single seat"),
        (COLLECT + "open('missing')", "", "FileNotFoundError"),
        (COLLECT + "import missing", "", "ModuleNotFoundError"),
        (PLAY_ONCE, "run=lambda *args: run(*args)[2]", "IndexError"),
        ("1 / players[1]().move()", "default_moves={'move': int}", "ZeroDivisionError"),
    ],
)
def test_play_fails_on_an_exception_that_no_players_move_caused(load_game, body, options, message):
    replies = [{"value": 3}, None if "default_moves" in options else {"value": 5}]
    with pytest.raises(GlueError, match=message):
        finish_game(start_game(load_game(body, options)), replies)


@pytest.mark.parametrize(
    ("change", "expected"),
    [([0, "hand", [2, 1]], 2), ([0, "hand", [9, 1]], -1), ([0, "other", [2, 1]], -1)],
)
def test_play_writes_back_only_declared_and_accepted_changes(load_game, change, expected):
    body = "box = Box()\nbox.hand = hand = [1, 2]\nplayers[0]().move(box)\nreturn hand"
    game = load_game(body, "write_back={'base:Box.hand': is_permutation}, unfinished_score=0")
    assert finish_game(start_game(game), [{"changes": [change]}])[0] == expected


def test_play_derives_all_randomness_from_the_deal_and_disables_timers(load_game):
    game = load_game(
        textwrap.dedent("""
        import random, signal, time, uuid, base
        import numpy as np
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        base.count = getattr(base, "count", 0) + 1
        players[0]().move()
        values = [random.random(), random.Random().random(), uuid.uuid4().int % 99, time.time()]
        return [sum(values) + base.count, np.random.rand() + np.random.default_rng().random()]
        """)
    )
    state = random.getstate()
    first, second, third = (finish_game(start_game(game, key)) for key in (b"a", b"a", b"b"))
    assert first == second
    assert first[0] != third[0]
    assert first[1] != third[1]
    assert random.getstate() == state


def test_play_separates_two_simulators_with_the_same_module_names(load_game):
    body = (
        "players[0]().move()\nfrom sandbox import VALUE\nreturn [VALUE, len(open('data').read())]"
    )
    games = [
        load_game(body, name=f"g{n}", files={"sandbox.py": f"VALUE = {n}", "data": "x" * n})
        for n in (1, 2)
    ]
    directory, host_module = Path.cwd(), sys.modules["sandbox"]
    recorded_games = [start_game(game) for game in games]
    assert [finish_game(recorded) for recorded in recorded_games] == [[1, 1], [2, 2]]
    assert (Path.cwd(), sys.modules["sandbox"]) == (directory, host_module)
    assert "core.engine" not in sys.modules


def test_play_executes_no_player_that_the_simulator_imports(load_game):
    body = f"from players.g1.player import Player1\nopen('log', 'w').close()\n{PLAY_ONCE}"
    game = load_game(body, files={"players/g1/player.py": "raise SystemExit('executed')"})
    rules_hash = catalog.compute_rules_hash(game)
    assert finish_game(start_game(game)) == [3, 5]
    assert catalog.compute_rules_hash(game) == rules_hash


def test_compute_rules_hash_covers_the_data_files_of_the_simulator(load_game):
    game = load_game(PLAY_ONCE)
    rules_hash = catalog.compute_rules_hash(game)
    (game.directory / "simulator-tree" / "data.bin").write_bytes(b"\xff")
    assert catalog.compute_rules_hash(game) != rules_hash


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("public=['core']", "core/engine.py is in `public` and imports base.py"),
        ("public=['missing.py']", "matches no file"),
        ("hidden='base:Box.x'", "must be a list"),
    ],
)
def test_create_game_rejects_invalid_options(load_game, options, message):
    with pytest.raises(catalog.GameLoadError, match=message):
        load_game(PLAY_ONCE, options)

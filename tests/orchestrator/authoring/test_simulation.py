"""For any reply bytes, every game ends with finite scores and a record that plays back."""

import json
import math
from itertools import cycle
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engines import catalog
from engines.api import Deal
from orchestrator.authoring.simulation import simulate_game
from orchestrator.gameplay.record import Playback

EXAMPLES_DIRECTORY = Path(__file__).parents[3] / "examples" / "games"
CASES = [
    ("gossip", {"turns": 2}),
    ("skittles", {"players": 3, "packet": 4, "colors": 2}),
    ("skittles", {"players": 2, "packet": 1, "colors": 1}),
    ("mapset", {"n": 2, "rounds": 2}),
    ("mapset", {"n": 1, "rounds": 2}),
    ("tour", {"towns": {"name": "pair", "text": "0 0\n3 4\n"}}),
    ("tricks", {"ranks": 2}),
]
SMALL_INTEGERS = st.integers(-1, 3)
LEAVES = (
    SMALL_INTEGERS
    | st.sampled_from([None, True, "left", "right", "clubs"])
    | st.integers()
    | st.floats()
    | st.text(max_size=3)
)
VALUES = (
    SMALL_INTEGERS
    | st.lists(SMALL_INTEGERS, max_size=3)
    | st.recursive(
        LEAVES,
        lambda value: (
            st.lists(value, max_size=3) | st.dictionaries(st.text(max_size=2), value, max_size=2)
        ),
        max_leaves=6,
    )
)
MALFORMED_LINES = [
    b"",
    b"{" * 5000,
    b'{"x":' + b"[" * 5000,
    b'{"\\ud800":1}',
    b'{"x":1e999}',
    b"{\xff}",
    b"{}{}",
]


@pytest.mark.parametrize(("name", "values"), CASES)
def test_simulate_game_ends_with_finite_scores_for_any_replies(name, values):
    game = catalog.load(name, EXAMPLES_DIRECTORY)
    params = msgspec.convert(values, game.params)
    reply_types = [question.reply for role in game.roles for question in role.questions]
    keys = st.sampled_from([key for reply in reply_types for key in reply.__struct_encode_fields__])
    objects = st.dictionaries(keys, VALUES, max_size=5).map(
        lambda value: json.dumps(value).encode()
    )
    any_line = st.one_of(objects, st.binary(max_size=20), st.sampled_from([None, *MALFORMED_LINES]))

    @settings(max_examples=30, derandomize=True, deadline=None, database=None)
    @given(st.lists(objects | any_line, min_size=1, max_size=7), st.binary(max_size=2))
    def check_simulation(lines, key):
        line_cycle = cycle(lines)
        simulation = simulate_game(game, params, Deal(key), lambda step, seat: next(line_cycle))
        assert len(simulation.outcome.scores) == len(game.seats(params))
        assert all(map(math.isfinite, simulation.outcome.scores))
        assert Playback(game, params, simulation.record).compute_outcome() == simulation.outcome

    check_simulation()

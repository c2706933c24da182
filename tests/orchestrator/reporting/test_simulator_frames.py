import pytest

from engines.api import Step
from engines.bridges.simulator.messages import Call, Return
from orchestrator.reporting.simulator_frames import build_simulator_frames


def format_call(argument, value=None):
    steps = [(Step({0: Call("move", [argument])}, Return), {0: Return(value)})]
    [[[_, _, [(_, argument_text)], reply]]] = build_simulator_frames(None, None, steps)
    return argument_text, reply


def test_build_simulator_frames_omits_a_table_that_all_objects_share():
    table = {"list": list(range(30)), "id": 99}
    cards = [{"object": "m:Card", "fields": {"n": n, "table": table}, "id": n} for n in range(9)]
    assert format_call({"tuple": cards})[0].startswith("(Card(n=0),Card(n=1),")
    assert "28,29" in format_call({"tuple": cards[:2]})[0]


def test_build_simulator_frames_splits_a_long_object_into_its_fields():
    board = {"object": "m:Board", "fields": {"turn": 1, "name": "x" * 200}, "id": 0}
    steps = [(Step({0: Call("move", [value])}, Return), {}) for value in (board, {"ref": 0})]
    for [[_, _, fields, _]] in build_simulator_frames(None, None, steps):
        assert fields == [("Board.turn", "1"), ("Board.name", f'"{"x" * 200}"')]


@pytest.mark.parametrize("value", [{"tuple": 1}, {"object": 1, "fields": {}}, {"ref": []}])
def test_build_simulator_frames_tolerates_a_malformed_reply(value):
    assert format_call(1, value) == ("1", "malformed value")

import pytest

from engines.api import Step
from engines.bridges.libraries.messages import Action, PettingZooAct
from orchestrator.reporting.library_frames import build_library_frames


@pytest.mark.parametrize(
    ("observation", "expected"),
    [
        ([[[0, 0], [1, 0]], [[0, 1], [0, 0]]], r'". 0\n1 .\n"'),
        ([[[1, 1]]], "[[[1,1]]]"),
        ([0, 1], "[0,1]"),
    ],
)
def test_build_library_frames_draws_a_one_hot_board_and_omits_empty_fields(observation, expected):
    steps = [(Step({0: PettingZooAct([3], observation, 0.0, [])}, Action), {0: Action(3)})]
    [[[_, _, fields, _]]] = build_library_frames(None, None, steps)
    assert [text for _, text in fields] == ["[3]", expected, "0.0"]

import pytest

from engines.api import OUT, Outcome, Reply, Start, Step, begin
from orchestrator.gameplay.driver import GameDriver


def play_rules():
    yield from begin([Start()])
    moves = yield Step({}, Reply)
    return Outcome([1 / len(moves)])


def test_submit_moves_advances_to_next_step_and_then_to_outcome():
    driver = GameDriver(play_rules())
    assert driver.step.requests == {0: Start()}
    driver.submit_moves({})
    assert (driver.step.requests, driver.is_finished) == ({}, False)
    driver.submit_moves({0: OUT, 1: OUT})
    assert (driver.is_finished, driver.outcome) == (True, Outcome([0.5]))


def test_play_to_end_propagates_exception_from_rules():
    with pytest.raises(ZeroDivisionError):
        GameDriver(play_rules()).play_to_end(lambda step: {})

"""Tests of the game. Run them with pytest."""

from pathlib import Path

import pytest

from engines import catalog
from engines.api import Deal
from orchestrator.authoring.conformance import assert_conforms

GAME_DIRECTORY = Path(__file__).parent.parent


def test_game_conforms():
    assert_conforms(GAME_DIRECTORY)


def test_play_awards_no_prize_for_equal_bids():
    game = catalog.load(str(GAME_DIRECTORY))  # makes it importable as engines.game_template
    from engines.game_template.messages import Card, Params

    rules = game.play(Params(players=2, cards=1), Deal(b"any key"))
    next(rules)  # the `start` step
    step = rules.send({})
    assert step.requests[0].prize == 1
    with pytest.raises(StopIteration) as stop:
        rules.send({0: Card(1), 1: Card(1)})
    assert stop.value.value.scores == [0, 0]

import pytest
from msgspec.structs import replace

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.schedule import Entrant
from sandbox.limits import Limits


def collect_ids(configuration, seed="s"):
    return {scheduled_game.id for scheduled_game in GameSequence(seed, configuration)}


@pytest.mark.parametrize(
    "change",
    [{"version": 2}, {"rules": "x"}, {"limits": Limits(3)}, {"sandbox": "x"}, {"runtime": "x"}],
)
def test_game_sequence_changes_ids_but_not_deals_with_setup(configure, change):
    old = configure()
    new = replace(old, setup=replace(old.setup, **change))
    assert collect_ids(old).isdisjoint(collect_ids(new))
    assert [game.key for game in GameSequence("s", old)] == [
        game.key for game in GameSequence("s", new)
    ]


def test_game_sequence_changes_only_ids_of_resubmitted_group(configure):
    old = configure("abc")
    new = replace(old, entrants=old.entrants | {"b": Entrant("b", "new code", ("friend",))})
    assert {game.groups for game in GameSequence("s", new) if game.id not in collect_ids(old)} == {
        ("b",)
    }


def test_game_sequence_changes_ids_with_harness(configure):
    old = configure()
    new = replace(old, entrants={"a": replace(old.entrants["a"], harness="fixed")})
    assert collect_ids(old).isdisjoint(collect_ids(new))


def test_game_sequence_keeps_ids_when_repeats_and_groups_grow(configure):
    assert collect_ids(configure("ab", 10)) < collect_ids(configure("abc", 20))


def test_game_sequence_derives_deals_from_seed_tournament_params_and_repeat(configure):
    variants = [("s", {}), ("other", {}), ("s", {"tournament": "u"}), ("s", {"packet": 11})]
    keys = {
        game.key for seed, change in variants for game in GameSequence(seed, configure(**change))
    }
    assert len(keys) == 4 * 10


def test_game_sequence_keeps_released_id(configure):
    assert GameSequence("s", configure()).list_games_for_deal(0)[0].id == "g2722fc7becebbb7be334"

"""Each rule of Wedding Gossip on a small state. A guest's id is its index in the lists."""

import random
from collections import Counter

import pytest

from engines.gossip.player import listen, move, talk
from engines.gossip.rules import GameState

STAY = move([])


def play_turns(chairs, items, *turns, seed=0):
    state = GameState(list(chairs), items, random.Random(seed))
    for actions in turns:
        for guest, action in enumerate(actions):
            state.check_action(guest, action)
        state.resolve_turn(dict(enumerate(actions)))
    return state


def test_resolve_turn_learns_nods_and_scores_new_item():
    state = play_turns([0, 1], [57, 3], [talk("right", 57), listen("left")])
    assert state.known == [{57}, {3, 57}]
    assert state.heard == [None, (57, 0)]
    assert (state.nods, state.shakes, state.scores) == ([(1,), ()], [(), ()], [57, 0])


@pytest.mark.parametrize(
    ("chair", "talk_side", "listen_side", "expected_chairs"),
    [
        (44, "right", "left", {45, 46, 47}),
        (44, "left", "right", {43, 42, 41}),
        (48, "right", "left", {49, 40, 41}),
        (40, "left", "right", {49, 48, 47}),
        (99, "right", "left", {90, 91, 92}),
        (0, "left", "right", {9, 8, 7}),
        (44, "right", "right", set()),
        (44, "left", "left", set()),
    ],
)
def test_resolve_turn_reaches_three_chairs_at_same_table(
    chair, talk_side, listen_side, expected_chairs
):
    turn = [talk(talk_side, 57), listen(listen_side)]
    others = set(range(100)) - {chair}
    assert {
        other for other in others if play_turns([chair, other], [57, 3], turn).heard[1]
    } == expected_chairs


def test_resolve_turn_lists_three_listeners_by_id():
    state = play_turns(
        [0, 3, 1, 2, 4], [50, 1, 2, 3, 4], [talk("right", 50)] + [listen("left")] * 4
    )
    assert (state.nods[0], state.scores[0], state.heard[4]) == ((1, 2, 3), 150, None)


def test_resolve_turn_ignores_guests_in_between():
    turn = [talk("right", 50), talk("left", 1), listen("right"), listen("left")]
    assert play_turns([0, 1, 2, 3], [50, 1, 2, 3], turn).heard == [None, None, None, (50, 0)]


def test_resolve_turn_gives_talker_no_item():
    state = play_turns([0, 1], [57, 3], [talk("right", 57), talk("left", 3)])
    assert (state.known, state.scores) == ([{57}, {3}], [0, 0])


def test_resolve_turn_reports_known_item_only_as_shake():
    turn = [talk("right", 57), listen("left")]
    state = play_turns([0, 1], [57, 3], turn, turn)
    assert (state.nods[0], state.shakes[0], state.scores[0]) == ((), (1,), 57)
    assert (state.heard[1], state.nods[1], state.shakes[1]) == (None, (), ())


def test_resolve_turn_gives_nods_and_shakes_together():
    first = [talk("right", 57), listen("left"), STAY]
    state = play_turns(
        [0, 1, 2], [57, 1, 2], first, [talk("right", 57), listen("left"), listen("left")]
    )
    assert (state.nods[0], state.shakes[0], state.scores[0]) == ((2,), (1,), 114)


def test_resolve_turn_picks_highest_item_and_one_talker():
    turn = [talk("right", 20), talk("right", 80), talk("right", 50), listen("left")]
    state = play_turns([0, 1, 2, 3], [20, 80, 50, 1])
    for item, talker in [(80, 1), (50, 2), (20, 0)]:
        state.resolve_turn(dict(enumerate(turn)))
        assert state.heard[3] == (item, talker)
        assert [guest for guest in range(4) if state.nods[guest]] == [talker]
        assert not any(state.shakes)
    state.resolve_turn(dict(enumerate(turn)))
    assert (state.heard[3], state.shakes, state.scores) == (
        None,
        [(), (3,), (), ()],
        [20, 80, 50, 0],
    )


@pytest.mark.parametrize(
    ("chairs", "talk_side", "listen_side", "nearest"),
    [
        ([1, 2, 3], "right", "left", 1),
        ([2, 1, 3], "right", "left", 0),
        ([1, 0, 9], "left", "right", 1),
        ([0, 1, 9], "left", "right", 0),
    ],
)
def test_resolve_turn_credits_nearest_talker(chairs, talk_side, listen_side, nearest):
    turn = dict(enumerate([talk(talk_side, 57), talk(talk_side, 57), listen(listen_side)]))
    state = play_turns(chairs, [57, 57, 1])
    state.resolve_turn(turn)
    assert state.heard[2] == (57, nearest)
    assert (state.scores[nearest], state.scores[1 - nearest]) == (57, 0)
    state.resolve_turn(turn)
    assert (state.shakes[nearest], state.shakes[1 - nearest]) == ((2,), ())


def test_resolve_turn_credits_reteller():
    state = play_turns(
        [0, 3, 6],
        [57, 1, 2],
        [talk("right", 57), listen("left"), listen("left")],
        [STAY, talk("right", 57), listen("left")],
    )
    assert (state.heard[2], state.scores) == ((57, 1), [57, 57, 0])


def test_resolve_turn_reports_actions_at_same_table_by_id():
    turn = [listen("right"), talk("left", 2), talk("right", 3), listen("left")]
    state = play_turns([19, 20, 15, 10], [1, 2, 3, 4], turn)
    first = [(0, "listen", "right"), (2, "talk", "right"), (3, "listen", "left")]
    assert state.tables == [first, [(1, "talk", "left")], first, first]


@pytest.mark.parametrize("chairs", [[], [(0, 0)], [(0, 2)], [(5, 5)]])
def test_resolve_turn_excludes_mover_from_talk(chairs):
    state = play_turns([0, 1], [57, 3], [talk("right", 57), move(chairs)])
    assert state.tables == [[(0, "talk", "right")], []]
    assert (state.known[1], state.nods[0], state.shakes[0]) == ({3}, (), ())


def test_resolve_turn_moves_to_first_free_chair_except_current():
    state = play_turns([0, 1], [1, 2], [move([(0, 0), (0, 1), (4, 7), (2, 0)]), STAY])
    assert (state.moved, state.chair_of) == ([(0, 4, 7)], [47, 1])
    assert (state.chairs[0], state.chairs[47]) == (None, 0)


def test_resolve_turn_considers_100th_chair():
    assert play_turns([0], [1], [move([(0, 0)] * 99 + [(9, 9)])]).chair_of == [99]


def test_resolve_turn_does_not_swap_chairs():
    state = play_turns([0, 1], [1, 2], [move([(0, 1)]), move([(0, 0)])])
    assert (state.moved, state.chair_of) == ([], [0, 1])


def test_resolve_turn_breaks_chair_conflicts_uniformly():
    turn = [move([(5, 5)])] * 3
    states = [play_turns([0, 1, 2], [1, 2, 3], turn, seed=seed) for seed in range(600)]
    assert all(len(state.moved) == 1 for state in states)
    wins = Counter(state.chairs[55] for state in states)
    assert all(160 < wins[guest] < 240 for guest in range(3))


def test_resolve_turn_frees_chair_only_for_later_movers():
    turn = [move([(0, 1)]), move([(5, 5)])]
    outcomes = {tuple(play_turns([0, 1], [1, 2], turn, seed=seed).moved) for seed in range(20)}
    assert outcomes == {((1, 5, 5),), ((1, 5, 5), (0, 0, 1))}


def test_resolve_turn_uses_new_chair_and_clears_observations():
    state = play_turns(
        [0, 56], [57, 3], [move([(5, 5)]), STAY], [talk("right", 57), listen("left")]
    )
    assert (state.heard[1], state.moved) == ((57, 0), [])

"""Wedding Gossip: 90 guests at ten tables talk, listen and move to spread what they know."""

from engines.api import Adapter, Curve, Game, Metric, Role

from .messages import GUEST_COUNT, TURN, End, Params, Start
from .rules import play

GAME = Game(
    title="Wedding Gossip",
    version=1,
    params=Params,
    roles=[Role("guest", [TURN], Start, End, sdk="Guest")],
    seats=lambda params: ["guest"] * GUEST_COUNT,
    play=play,
    on_no_move="default",
    metrics=[
        Metric("group_score", "The mean total value of the items that a guest knows at the end.")
    ],
    shuffle_seats=True,
    symmetric_seats=True,
    groups_per_game=lambda params, group_count: [1, min(group_count, GUEST_COUNT)],
    brief={"turns": 10},
    charts=[Curve("spread", "How the gossip spreads", "turn", "group score so far")],
    adapters=[Adapter("python", "guest", "get_action", "classroom:ClassroomGuest")],
)

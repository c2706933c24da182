"""Skittles: friends find out what they like, trade the rest, and eat in large mouthfuls."""

from engines.api import Adapter, Game, Metric, Role, Scatter

from .messages import ACCEPT, EAT, OFFER, End, Params, Start
from .rules import play

GAME = Game(
    title="Skittles",
    version=1,
    params=Params,
    roles=[Role("friend", [EAT, OFFER, ACCEPT], Start, End, sdk="Friend")],
    seats=lambda params: ["friend"] * params.players,
    play=play,
    on_no_move="default",
    metrics=[Metric("enjoyment", "The part of a score that comes from the seat's mouthfuls.")],
    symmetric_seats=True,
    # Helping the other seats improves a rank only if some groups are absent from the game.
    groups_per_game=lambda params, group_count: [min(params.players, max(2, group_count - 1))],
    brief={"players": 3, "packet": 20},
    charts=[
        Scatter(
            "Own against friends' enjoyment",
            "own enjoyment",
            "friends' mean enjoyment",
            lambda mean: (mean["enjoyment"], mean["score"] - mean["enjoyment"]),
        )
    ],
    adapters=[Adapter("java", "friend", "skittles.sim.Player", "skittles.sim.Host")],
)

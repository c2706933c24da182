"""Map that Set: a guesser finds an adversary's hidden mappings with few queries about sets."""

from engines.api import Adapter, Curve, Game, Role

from .messages import ASK, CHOOSE, End, Params
from .rules import play, play_version_1

GAME = Game(
    title="Map that Set",
    version=2,
    params=Params,
    roles=[
        Role("guesser", [ASK], end=End, lower_is_better=True, sdk="Guesser"),
        Role("adversary", [CHOOSE], end=End, sdk="Adversary"),
    ],
    seats=lambda params: ["guesser", "adversary"],
    play=play,
    on_no_move="default",
    earlier_versions={1: play_version_1},
    brief={"n": 6, "rounds": 3},
    charts=[Curve("learning", "Learning over a series", "round", "queries")],
    adapters=[
        Adapter("java", "guesser", "mapthatset.sim.Guesser", "mapthatset.sim.Host"),
        Adapter("java", "adversary", "mapthatset.sim.Mapper", "mapthatset.sim.Host"),
    ],
)

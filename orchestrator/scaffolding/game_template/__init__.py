"""The game declaration. `rules.py` has the rules, and `messages.py` the message types."""

from engines.api import Game, Metric, Role

from .messages import BID, End, Params, Start
from .rules import play

GAME = Game(
    title="game_template",
    version=1,  # increment it whenever the same moves could score differently
    params=Params,
    roles=[Role("bidder", [BID], Start, End, sdk="Bidder")],
    seats=lambda params: ["bidder"] * params.players,
    play=play,
    on_no_move="default",
    metrics=[Metric("prizes", "The number of prizes that a seat won.")],
    brief={"cards": 5},  # a short game, for `tourney check` and `tourney test-game`
)

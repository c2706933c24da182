"""Param and message types. Replies are validated against them; `tourney protocol` lists them."""

from typing import Annotated

from msgspec import Meta, Struct

from engines import api


class Params(Struct, frozen=True):
    players: Annotated[int, Meta(ge=2, le=20, description="The number of seats.")] = 2
    cards: Annotated[int, Meta(ge=1, le=1000, description="Cards per hand, and prizes.")] = 13


class Start(api.Start):
    """Your cards."""

    hand: Annotated[list[int], Meta(description="The numbers from 1 to `cards`.")]


class Bid(api.Request):
    """A request for your bid. The prize goes to the highest card that nobody else bid."""

    prize: Annotated[int, Meta(description="The points at stake.")]
    hand: Annotated[list[int], Meta(description="The cards that you still hold, lowest first.")]
    previous: Annotated[list[int], Meta(description="Each seat's bid in the previous round.")]


class Card(api.Reply):
    """Default: your lowest card."""

    card: Annotated[int, Meta(description="A card of your hand. It is spent, win or lose.")]


class End(api.End):
    """The result."""

    scores: Annotated[list[int], Meta(description="Each seat's points.")]


BID = api.Question(Bid, Card)

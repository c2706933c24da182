"""Skittles' params and messages."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from engines import api

Count = Annotated[int, Meta(ge=0)]
Hand = Annotated[tuple[int, ...], Meta(description="Your skittle count per color.")]
Enjoyment = Annotated[float, Meta(description="Your enjoyment so far.")]


class Params(Struct, frozen=True):
    players: Annotated[int, Meta(ge=2, le=100, description="The number of seats.")] = 5
    packet: Annotated[int, Meta(ge=1, le=100_000, description="Skittles in each packet.")] = 100
    colors: Annotated[int, Meta(ge=1, le=1000, description="The number of colors.")] = 5
    taste_mean: Annotated[
        float, Meta(ge=-30, le=30, description="The mean of a taste, before truncation to [-1, 1].")
    ] = 0.5


class OpenOffer(Struct, gc=False):
    """An offer that can be accepted."""

    by: Annotated[int, Meta(description="The maker's id.")]
    give: Annotated[tuple[int, ...], Meta(description="What the maker gives, per color.")]
    want: Annotated[tuple[int, ...], Meta(description="What the maker wants, per color.")]


class PastOffer(OpenOffer):
    """An offer and its result."""

    taken_by: Annotated[int | None, Meta(description="The taker's id.")]
    withdrawn: Annotated[bool, Meta(description="Whether its maker became unable to pay it.")]


class Start(api.Start, tag="start"):
    """Your packet."""

    hand: Hand


class Eat(api.Request):
    """Starts a round, and requests your mouthful."""

    round: Annotated[int, Meta(description="Zero-based index.")]
    hand: Hand
    enjoyment: Enjoyment
    offers: Annotated[list[PastOffer], Meta(description="The last round's, in seat order.")]


class Mouthful(api.Reply, frozen=True):
    """Default: one skittle of the lowest-numbered color held."""

    color: Annotated[int, Meta(ge=0, description="Zero-based index.")]
    count: Annotated[int, Meta(ge=1, description="At most your count of the color.")]


class Offer(api.Request):
    """Requests your offer, if you still have skittles."""

    hand: Hand
    gained: Annotated[float, Meta(description="The mouthful's enjoyment: taste * count * count.")]
    enjoyment: Enjoyment


class Trade(api.Reply, frozen=True):
    """`give` and `want` have equal sums. `{}` or all zeros is no offer, and the default."""

    give: (
        Annotated[tuple[Count, ...], Meta(description="A count per color, within your hand.")]
        | UnsetType
    ) = UNSET
    want: Annotated[tuple[Count, ...], Meta(description="A count per color.")] | UnsetType = UNSET


class Accept(api.Request):
    """Requests your choice of an offer, even if none is open."""

    hand: Hand
    taken_by: Annotated[int | None, Meta(description="Who has taken your offer so far.")]
    offers: Annotated[list[OpenOffer], Meta(description="The others' open offers, in seat order.")]


class Choice(api.Reply, frozen=True):
    """You must hold the offer's `want`. `{}` or null takes none, and is the default."""

    accept: Annotated[int | None, Meta(description="The maker's id.")] = None


class End(api.End, tag="end"):
    """Your result."""

    enjoyment: Enjoyment
    score: Annotated[float, Meta(description="Your enjoyment plus the mean of the others'.")]
    offers: Annotated[list[PastOffer], Meta(description="Those of the last round that you ate in.")]


EAT = api.Question(Eat, Mouthful)
OFFER = api.Question(Offer, Trade)
ACCEPT = api.Question(Accept, Choice)

"""Wedding Gossip's params and messages."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from engines import api

GUEST_COUNT = 90
TABLE_COUNT = 10
CHAIRS_PER_TABLE = 10
CHAIR_COUNT = TABLE_COUNT * CHAIRS_PER_TABLE
MAX_TALK_DISTANCE = 3

Direction = Literal["left", "right"]
Verb = Literal["talk", "listen"]
Digit = Annotated[int, Meta(ge=0, le=9)]


class Params(Struct, frozen=True):
    turns: Annotated[int, Meta(ge=1, le=100_000, description="The number of turns.")] = 120


class Start(api.Start, tag="start"):
    """Your initial item and the seating."""

    gossip: Annotated[int, Meta(description="The one item that you know, from 1 to 90.")]
    chairs: Annotated[
        list[int | None], Meta(description="A guest's id or null, at 10 * table + position.")
    ]


class News(api.Request, gc=False):
    """A guest's observations of the previous turn."""

    moved: Annotated[
        list[tuple[int, int, int]],
        Meta(description="[id, table, position] of each guest who moved, in resolution order."),
    ]
    table: Annotated[
        list[tuple[int, Verb, Direction]],
        Meta(
            description="Who talked or listened at your table, by id. Empty if you chose to move."
        ),
    ]
    heard: Annotated[
        tuple[int, int] | None, Meta(description="[item, talker's id] if you learned an item.")
    ]
    nods: Annotated[tuple[int, ...], Meta(description="Listeners to whom your item was new.")]
    shakes: Annotated[tuple[int, ...], Meta(description="Listeners who knew your item already.")]


class Turn(News):
    """Requests your action. All fields except `turn` report the previous turn."""

    turn: Annotated[int, Meta(description="Zero-based index.")]


class End(News, api.End, tag="end"):
    """Reports the last turn."""


class Action(api.Reply, frozen=True, gc=False):
    """Exactly one of `talk` (with `gossip`), `listen` and `move`. Default: `{"move":[]}`."""

    talk: Annotated[Direction, Meta(description="The side to talk to.")] | UnsetType = UNSET
    gossip: Annotated[int, Meta(description="An item that you know.")] | UnsetType = UNSET
    listen: Annotated[Direction, Meta(description="The side to listen to.")] | UnsetType = UNSET
    move: (
        Annotated[
            tuple[tuple[Digit, Digit], ...],
            Meta(max_length=CHAIR_COUNT, description="Up to 100 [table, position], best first."),
        ]
        | UnsetType
    ) = UNSET


TURN = api.Question(Turn, Action)

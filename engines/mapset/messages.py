"""Map that Set's params and messages."""

from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from engines import api

Number = Annotated[int, Meta(ge=1)]
Round = Annotated[int, Meta(description="Zero-based index.")]


class Params(Struct, frozen=True):
    n: Annotated[int, Meta(ge=1, le=10_000, description="The largest argument and value.")] = 20
    rounds: Annotated[int, Meta(ge=1, le=100_000, description="The number of mappings.")] = 200


class Previous(Struct, omit_defaults=True):
    """The result of the previous round."""

    mapping: Annotated[tuple[int, ...], Meta(description="The mapping that was played.")]
    guess: Annotated[tuple[int, ...] | None, Meta(description="Null if illegal or never made.")]
    cost: Annotated[int, Meta(description="The query count if the guess was correct, else 10n.")]
    queries: Annotated[
        list[tuple[int, ...]] | None,
        Meta(
            description="Adversary only: the round's first queries, each sorted and "
            "without duplicates. At most n queries, with at most 32n arguments in total."
        ),
    ] = None
    query_count: Annotated[
        int | None,
        Meta(description="Adversary only: the round's total number of queries."),
    ] = None


class Choose(api.Request):
    """Requests the adversary's mapping for the round."""

    round: Round
    previous: Annotated[Previous | None, Meta(description="Null in the first round.")]


class Mapping(api.Reply, frozen=True):
    """Default: a seeded uniform mapping, for which the adversary earns 0."""

    mapping: Annotated[tuple[Number, ...], Meta(description="The values of 1 to n.")]


class Ask(api.Request):
    """Requests the guesser's next query or its guess."""

    round: Round
    answer: Annotated[
        list[int] | None,
        Meta(description="The sorted values of your last query. Null in a round's first `ask`."),
    ]
    previous: Annotated[Previous | None, Meta(description="Set in a round's first `ask` only.")]


class Move(api.Reply, frozen=True):
    """One of `query` and `guess`. Any reply with a `guess` ends the round. Default: `query` []."""

    query: Annotated[tuple[Number, ...], Meta(description="Any arguments.")] | UnsetType = UNSET
    guess: Annotated[tuple[Number, ...], Meta(description="All n values.")] | UnsetType = UNSET


class End(api.End, tag="end"):
    """Reports the last round."""

    previous: Previous


CHOOSE = api.Question(Choose, Mapping)
ASK = api.Question(Ask, Move)

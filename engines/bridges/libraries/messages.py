"""The requests and replies of library games."""

from typing import Annotated, Any

from msgspec import Meta

from engines import api

_LegalActions = Annotated[list[int], Meta(description="The actions that you may reply with.")]
_NewActions = Annotated[
    list[int],
    Meta(
        description="In a game of perfect information, every action and chance outcome since your "
        "previous request, in order. Otherwise empty."
    ),
]


class LibraryStart(api.Start, kw_only=True):
    """Your `id` is the library's index of your player."""

    library_id: Annotated[str, Meta(description="The library's name for the game.")]
    library_params: Annotated[
        dict[str, Any], Meta(description="The params that differ from the library's defaults.")
    ]
    seat_count: int
    has_perfect_information: Annotated[
        bool, Meta(description="Whether you can rebuild the state from `new_actions`.")
    ]


class OpenSpielAct(api.Request, tag="act"):
    """Asks for your action."""

    legal_actions: _LegalActions
    observation: Annotated[str, Meta(description="Your observation string, if the game has one.")]
    information_state: Annotated[
        str,
        Meta(description="Your information state string, if any. Empty with perfect information."),
    ]
    tensor: Annotated[
        list[float],
        Meta(
            description="Your observation tensor, or else your information state tensor, if any. "
            "Empty with perfect information."
        ),
    ]
    new_actions: _NewActions


class PettingZooAct(api.Request, tag="act"):
    """Asks for your action."""

    legal_actions: _LegalActions
    observation: Annotated[Any, Meta(description="Your observation array, as nested lists.")]
    score: Annotated[float, Meta(description="The sum of your rewards so far.")]
    new_actions: _NewActions


class Action(api.Reply, frozen=True):
    """Any other reply forfeits the game."""

    action: Annotated[int, Meta(description="One of `legal_actions`.")]


class LibraryEnd(api.End):
    """The game is over."""

    score: float

"""Declares a library game. Seats import this module, so it imports the rules on demand."""

from collections.abc import Mapping
from typing import Any

import msgspec

from engines import api
from engines.bridges.libraries import messages

BRIDGE_VERSION = 1  # increment whenever the same moves could score differently
# By library: the request type, and the class in `player.py`.
SEAT_TYPES: dict[str, tuple[type[api.Request], str]] = {
    "openspiel": (messages.OpenSpielAct, "OpenSpielPlayer"),
    "pettingzoo": (messages.PettingZooAct, "PettingZooPlayer"),
}
_ROLE = "player"


def declare_game(
    library: api.Library,
    title: str,
    param_specs: Mapping[str, tuple[Any, Any]],
    brief: Mapping[str, Any],
) -> api.Game[Any]:
    """Create the declaration. `param_specs` has the type and the default of each param."""
    request_type, sdk_class = SEAT_TYPES[library.name]
    question = api.Question(request_type, messages.Action)
    field_names = {key: key if key.isidentifier() else f"param_{key}" for key in param_specs}
    params_type = msgspec.defstruct(
        "Params",
        [(field_names[key], *spec) for key, spec in param_specs.items()],
        namespace={"__doc__": "The library's own parameters."},
        rename={name: key for key, name in field_names.items()},
        frozen=True,
    )

    def get_library_params(params: Any) -> dict[str, Any]:
        values = {key: getattr(params, name) for key, name in field_names.items()}
        return {key: value for key, value in values.items() if value != param_specs[key][1]}

    def list_seats(params: Any) -> list[str]:
        from engines.bridges.libraries.rules import count_seats

        return [_ROLE] * count_seats(library, tuple(get_library_params(params).items()))

    def play(params: Any, deal: api.Deal) -> api.Play:
        from engines.bridges.libraries.rules import play_episode

        return play_episode(library, question, get_library_params(params), deal)

    return api.Game(
        title=title,
        version=BRIDGE_VERSION,
        params=params_type,
        roles=[
            api.Role(_ROLE, [question], messages.LibraryStart, messages.LibraryEnd, sdk=sdk_class)
        ],
        seats=list_seats,
        play=play,
        on_no_move="forfeit",
        brief=brief,
        library=library,
    )

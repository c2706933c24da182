"""Fixed players in a game with one role, which fill the seats that a line-up leaves free."""

from collections.abc import Sequence
from typing import Any

import msgspec

from engines.api import Game
from orchestrator.model.schedule import Configuration, Entrant
from orchestrator.model.seating import list_teams


def add_fillers(
    game: Game[Any], configurations: Sequence[Configuration], fillers: Sequence[Entrant]
) -> list[Configuration]:
    """Return a copy of each configuration for each of `fillers`."""
    role = game.roles[0].name
    return [
        msgspec.structs.replace(
            configuration,
            name=f"{configuration.name} {role}={filler.group}",
            axes=configuration.axes | {role: filler.group},
            entrants=configuration.entrants | {filler.group: filler},
            fillers=(filler.group,) * _count_free_teams(game, configuration),
        )
        for configuration in configurations
        for filler in fillers
    ]


def _count_free_teams(game: Game[Any], configuration: Configuration) -> int:
    params = msgspec.convert(configuration.setup.params, game.params)
    return len(list_teams(game, params)) - len(configuration.lineups[0])

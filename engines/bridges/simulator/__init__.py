"""Runs an existing Python simulator unchanged, with a proxy for each sandboxed player."""

from engines.bridges.simulator.declaration import Simulator, is_permutation
from engines.bridges.simulator.game import create_game, get_simulator
from engines.bridges.simulator.session import PlayerError, guard_callback

__all__ = [
    "PlayerError",
    "Simulator",
    "create_game",
    "get_simulator",
    "guard_callback",
    "is_permutation",
]

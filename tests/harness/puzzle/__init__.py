"""A declaration with the param types, teams and metrics that the built-in games lack."""

from typing import Literal

from msgspec import Struct

from engines.api import File, Game, Metric, Role


class Params(Struct, frozen=True):
    board: File = File("empty", "")
    seats: int = 1  # above 1, they form two teams
    weights: tuple[int, ...] = ()
    mode: Literal["easy", "hard"] = "easy"
    note: str = ""
    noise: float = 1
    wrap: bool = False


def play(params, deal):
    raise NotImplementedError("only its schedule and standings are tested")


def list_teams(params):
    return [range(first, params.seats, 2) for first in range(min(params.seats, 2))]


GAME = Game(
    title="Puzzle",
    version=1,
    params=Params,
    roles=[Role("solver", [])],
    seats=lambda params: ["solver"] * params.seats,
    teams=list_teams,
    play=play,
    metrics=[Metric("steps", "The step count.", lower_is_better=True)],
)

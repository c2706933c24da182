"""Tour: one player finds a short round trip through the towns of an instance file.

The file has a town's `x y` on each line. The deal shuffles the towns, so a player cannot submit a
hard-coded list of indexes.
"""

import math
from typing import Annotated

from msgspec import Meta, Struct

from engines import api

Town = tuple[float, float]


class Params(Struct, frozen=True):
    towns: api.File


class Plan(api.Request):
    """Requests the complete route."""

    towns: Annotated[list[Town], Meta(description="Each town's [x, y].")]


class Route(api.Reply):
    """Default: the towns in the order given."""

    order: Annotated[tuple[int, ...], Meta(description="Each town's index, once, from 0.")]


PLAN = api.Question(Plan, Route)


def parse_towns(file: api.File) -> list[Town]:
    towns = []
    for line_number, line in enumerate(file.text.splitlines(), 1):
        if line.strip():
            try:
                x, y = map(float, line.split())
            except ValueError:
                raise ValueError(f"{file.name}, line {line_number}: expected `x y`") from None
            towns.append((x, y))
    return towns


def play(params: Params, deal: api.Deal) -> api.Play:
    towns = parse_towns(params.towns)
    deal.stream("numbering").shuffle(towns)
    default_order = tuple(range(len(towns)))
    yield from api.begin([api.Start()])

    def check_route(seat: int, route: Route) -> None:
        if tuple(sorted(route.order)) != default_order:
            raise api.Illegal(f'"order" to contain each index from 0 to {len(towns) - 1} once')

    routes = yield from PLAN.ask({0: Plan(towns)}, default=Route(default_order), check=check_route)
    stops = [towns[index] for index in routes[0].order]
    legs = [math.dist(stops[index - 1], stop) for index, stop in enumerate(stops)]
    return api.Outcome(
        scores=[math.fsum(legs)],
        metrics={"longest_leg": max(legs, default=0), "long_legs": sum(leg > 25 for leg in legs)},
    )


GAME = api.Game(
    title="Tour",
    version=1,
    params=Params,
    roles=[api.Role("planner", [PLAN], lower_is_better=True)],
    seats=lambda params: ["planner"],
    play=play,
    on_no_move="default",
    metrics=[
        api.Metric("longest_leg", "The longest distance between two stops.", lower_is_better=True),
        api.Metric("long_legs", "The number of legs longer than 25.", lower_is_better=True),
    ],
    brief={"towns": {"name": "house.txt", "text": "0 0\n40 0\n40 30\n20 45\n0 30\n"}},
)

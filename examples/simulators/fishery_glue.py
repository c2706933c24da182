from msgspec import Struct

from engines.bridges.simulator import Simulator, create_game


class Params(Struct, frozen=True):
    boats: int = 2
    seasons: int = 12


def run(params, players, seed):
    from core.engine import Engine

    return Engine(players, params.seasons).play_seasons().values()


SIMULATOR = Simulator(
    run=run,
    seat_count=lambda params: params.boats,
    worst_score=0,
    base_class="models.player:Player",
    returns=["models.player:Catch"],
    public=["models/player.py"],
    hidden=["models.player:Lake.growth_rate"],
)
GAME = create_game(SIMULATOR, title="Fishery", version=1, params=Params, brief={"seasons": 3})

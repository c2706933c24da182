"""Turns a `Simulator` into a `Game`, and scores the seats that forfeit."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any, Literal

import msgspec

from engines import api
from engines.bridges.simulator import messages
from engines.bridges.simulator.attribution import find_responsible_seats, is_installation_error
from engines.bridges.simulator.channel import Channel, import_declared_types
from engines.bridges.simulator.declaration import GlueError, Simulator
from engines.bridges.simulator.determinism import derive_seed
from engines.bridges.simulator.environment import Environment, SimulatorTree
from engines.bridges.simulator.names import import_object
from engines.bridges.simulator.proxy import create_proxy
from engines.bridges.simulator.public_files import check_public_files
from engines.bridges.simulator.session import Session, is_player_error

ROLE = "player"
_ADDRESS_PATTERN = re.compile(r" at 0x[0-9a-f]+")
_UNATTRIBUTED_REMEDY = (
    "\nThe failing code uses no single seat's move. If a move caused this, reject it in `checks`."
)


def create_game(
    simulator: Simulator,
    *,
    on_no_move: Literal["default", "forfeit"] = "forfeit",
    **game_fields: Any,
) -> api.Game[Any]:
    """Return the game that runs `simulator`. `game_fields` are those of `api.Game`."""
    if bool(simulator.functions) == bool(simulator.base_class or simulator.methods):
        raise GlueError("set either `functions`, or `base_class` or `methods`")
    for field in msgspec.structs.fields(simulator):
        if field.type == Sequence[str] and isinstance(getattr(simulator, field.name), str):
            raise GlueError(f"`{field.name}` must be a list of strings")
    check_public_files(simulator)
    role = api.Role(
        ROLE,
        [messages.CALL, messages.REJECT],
        start=messages.Start,
        lower_is_better=simulator.lower_is_better,
    )
    return api.Game(
        roles=[role],
        seats=lambda params: [ROLE] * _evaluate_option(simulator.seat_count, params),
        play=_Rules(simulator, on_no_move, game_fields.get("teams")),
        on_no_move=on_no_move,
        **game_fields,
    )


def get_simulator(game: api.Game[Any]) -> Simulator | None:
    """Return the simulator of a game from `create_game`, or None for any other game."""
    return game.play.simulator if isinstance(game.play, _Rules) else None


def _evaluate_option(option: Any, params: Any) -> Any:
    return option(params) if callable(option) else option


class _Rules:
    """The `play` function of a simulator's game."""

    def __init__(self, simulator: Simulator, on_no_move: str, list_teams: Any) -> None:
        self.simulator, self._on_no_move, self._list_teams = simulator, on_no_move, list_teams
        self.__module__ = simulator.run.__module__  # the catalog requires rules in the game

    @cached_property
    def _tree(self) -> SimulatorTree:
        return SimulatorTree(self.simulator)

    def __call__(self, params: Any, deal: api.Deal) -> api.Play:
        simulator = self.simulator
        seat_count = _evaluate_option(simulator.seat_count, params)
        start = messages.Start(
            functions=list(simulator.functions),
            separate_modules=simulator.separate_modules,
            returns=list(simulator.returns),
            write_back=list(simulator.write_back),
        )
        yield from api.begin([start] * seat_count)
        session = Session(Environment(self._tree, deal))
        run = partial(self._run_simulator, session, params, seat_count, derive_seed(deal))
        return (yield from session.run_function(run))

    def _run_simulator(
        self, session: Session, params: Any, seat_count: int, seed: int
    ) -> api.Outcome:
        simulator = self.simulator
        last_moves: dict[int, Any] = {}
        try:
            types = import_declared_types(simulator)
            for name in filter(None, [simulator.base_class, *types.returns, *types.write_back]):
                import_object(name.rpartition(".")[0] if name in types.write_back else name)
                session.environment.check_public_module(name.partition(":")[0])
            channels = [Channel(seat, session, types, last_moves) for seat in range(seat_count)]
            players = [create_proxy(simulator, channel) for channel in channels]
        except Exception as error:
            session.fail_game(f"invalid Simulator:\n{session.format_error(error)}")
        try:
            result = simulator.run(params, players, seed)
        except (Exception, SystemExit) as error:
            if not is_player_error(error):
                self._reject_responsible_moves(session, error, last_moves, channels)
            return self._score_unfinished_game(params, channels)
        outcome = _convert_result(result)
        suspects = [channel for channel in channels if channel.has_returned_non_finite]
        if suspects and not all(map(math.isfinite, outcome.scores)):
            for channel in suspects:
                channel.reject_value("finite numbers: inf or nan made a score invalid")
            return self._score_unfinished_game(params, channels)
        if self._on_no_move == "default":
            return outcome
        return self._apply_forfeits(params, outcome, self._list_forfeits(params, channels))

    def _reject_responsible_moves(
        self,
        session: Session,
        error: BaseException,
        last_moves: dict[int, Any],
        channels: list[Channel],
    ) -> None:
        """Count the moves that caused `error` as illegal. Fail the game if they are unknown."""
        seats, remedy = [], ""
        if session.is_raised_by_simulator(error) and not is_installation_error(error):
            seats = find_responsible_seats(error, last_moves, session.source_roots)
            remedy = _UNATTRIBUTED_REMEDY if last_moves else ""
        seats = [seat for seat in seats if not channels[seat].is_last_move_default]
        if not seats:
            details = session.format_error(error) + remedy
            session.fail_game(f"the simulator or its glue raised an exception:\n{details}")
        reason = f"{type(error).__name__}: {error}".replace(str(self._tree.root), "")
        reason = _ADDRESS_PATTERN.sub("", reason)  # it would differ when the record is replayed
        for seat in seats:
            channels[seat].reject_value(f"a move that the simulator accepts. It raised {reason}")

    def _list_forfeits(self, params: Any, channels: Iterable[Channel]) -> list[int]:
        seats = {channel.seat for channel in channels if channel.has_failed}
        teams = self._list_teams(params) if self._list_teams else ()
        return sorted(seats.union(*(team for team in teams if seats.intersection(team))))

    def _score_unfinished_game(self, params: Any, channels: list[Channel]) -> api.Outcome:
        simulator, seats = self.simulator, self._list_forfeits(params, channels)
        score = _evaluate_option(simulator.unfinished_score, params)
        if score is None:  # better than a forfeit, so that no seat gains by ending the game
            margin = -1 if simulator.lower_is_better else 1
            score = _evaluate_option(simulator.worst_score, params) + margin
        return self._apply_forfeits(params, api.Outcome([score] * len(channels)), seats)

    def _apply_forfeits(self, params: Any, outcome: api.Outcome, seats: list[int]) -> api.Outcome:
        if not seats:
            return outcome
        select_worst = max if self.simulator.lower_is_better else min
        worst = select_worst(
            [_evaluate_option(self.simulator.worst_score, params), *outcome.scores]
        )
        scores = api.Forfeit(seats).assign_scores(outcome.scores, worst)
        return msgspec.structs.replace(outcome, scores=scores)


def _convert_result(result: Any) -> api.Outcome:
    if isinstance(result, api.Outcome):
        return result
    try:
        if isinstance(result, dict | str):
            raise TypeError
        return api.Outcome([float(score) for score in result])
    except (TypeError, ValueError):
        raise GlueError(f"`run` must return a score per seat, but got {result!r:.200}") from None

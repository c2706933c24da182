"""Play games in process with scripted players, to produce real records without a sandbox."""

import json
import random
from itertools import combinations, permutations

import msgspec

from engines import catalog
from engines.api import Deal
from orchestrator.gameplay.driver import GameDriver
from orchestrator.gameplay.record import GameRecorder
from orchestrator.model.hashing import hash_value
from orchestrator.model.results import (
    GameOutput,
    GameResult,
    SeatResult,
    aggregate_curves,
    aggregate_group_results,
    aggregate_logs,
)
from orchestrator.model.schedule import Configuration, Entrant, GameSetup
from orchestrator.model.seating import assign_seats
from orchestrator.model.stored_game import EncodedGame, GameProvenance
from sandbox.limits import Limits


def _reply_to_gossip(request, state, rng):
    if request["type"] == "start":
        state["known"] = [request["gossip"]]
        return {}
    if request["heard"]:
        state["known"].append(request["heard"][0])
    if rng.random() < 0.1:
        return {"move": [[rng.randrange(10), rng.randrange(10)] for _ in range(8)]}
    talk_side, listen_side = ("left", "right") if request["turn"] % 2 else ("right", "left")
    if rng.random() < 0.5:
        return {"talk": talk_side, "gossip": rng.choice(state["known"])}
    return {"listen": listen_side}


def _reply_to_skittles(request, state, rng):
    hand = request["hand"]
    held_colors = [color for color, count in enumerate(hand) if count]
    if request["type"] == "eat":
        color = rng.choice(held_colors)
        return {"color": color, "count": rng.randint(1, min(3, hand[color]))}
    if request["type"] == "offer":
        give, want = [0] * len(hand), [0] * len(hand)
        give[rng.choice(held_colors)] = want[rng.randrange(len(hand))] = 1
        return {"give": give, "want": want}
    for offer in request.get("offers", []):
        if all(held >= requested for held, requested in zip(hand, offer["want"], strict=True)):
            return {"accept": offer["by"] if rng.random() < 0.5 else None}
    return {}


def _reply_to_mapset(request, state, rng):
    """Query all arguments together, then each one. The guess in round 1 is wrong."""
    n = state["n"]
    if request["type"] == "start":
        return {}
    if request["type"] == "choose":
        return {"mapping": [rng.randint(1, n) for _ in range(n)]}
    if request["answer"] is None:
        state["answers"] = []
        return {"query": list(range(1, n + 1))}
    state["answers"].append(min(request["answer"], default=1))
    if len(state["answers"]) <= n:
        return {"query": [len(state["answers"])]}
    first, *rest = state["answers"][1:]
    return {"guess": [first % n + 1 if request["round"] == 1 else first, *rest]}


_PLAYERS = {
    "gossip": _reply_to_gossip,
    "skittles": _reply_to_skittles,
    "mapset": _reply_to_mapset,
    "nim": lambda request, state, rng: {"stones": 1},
}


def play_scripted_game(game, params, key=b"0123456789abcdef", modify_reply=lambda seat, line: line):
    """Return the record and the outcome. `modify_reply` may replace each reply line."""
    create_reply = _PLAYERS.get(game.name, lambda request, state, rng: {})
    typed_params = msgspec.convert(params, game.params)
    states = [dict(params) for _ in game.seats(typed_params)]
    rng = random.Random(key)
    recorder = GameRecorder(Deal(key), lambda *_: None)

    def record_moves(step):
        lines = []
        for seat, request in step.requests.items():
            reply = create_reply(msgspec.to_builtins(request), states[seat], rng)
            lines.append(modify_reply(seat, json.dumps(reply).encode()))
        return recorder.record_step(step, lines)

    outcome = GameDriver(game.play(typed_params, Deal(key))).play_to_end(record_moves)
    return recorder.encode_record(), outcome


def create_configuration(game_name, params, groups, size=2, repeats=5, fixed=None):
    """Schedule every line-up of `size` groups, or each group against the `fixed` player."""
    game = catalog.load(game_name)
    roles = tuple(role.name for role in game.roles)
    entrants = {group: Entrant(group, hash_value(group), roles) for group in groups}
    lineups = permutations(groups, 2) if game.has_multiple_roles else combinations(groups, size)
    if fixed:
        entrants[fixed] = Entrant(fixed, hash_value(fixed), roles, fixed=True)
        lineups = [(group, fixed) for group in groups]
    setup = GameSetup(
        game_name, game.version, "rules", params, Limits(), "none", None, (), "/a/runtime"
    )
    name = " ".join(f"{key}={value}" for key, value in params.items())
    rotate = not game.has_multiple_roles
    return Configuration(game_name, name, params, setup, entrants, list(lineups), rotate, repeats)


def encode_provenance(configuration, scheduled_game):
    entrants = [configuration.entrants[group] for group in scheduled_game.groups]
    setup_hash = hash_value(configuration.setup)
    return msgspec.msgpack.encode(
        GameProvenance(
            configuration.tournament, configuration.name, setup_hash, scheduled_game, entrants
        )
    )


def play_scheduled_game(configuration, scheduled_game, modify_seat):
    """Return the game encoded for a store. `modify_seat` may mutate each `SeatResult`."""
    setup, game = configuration.setup, catalog.load(configuration.setup.game)
    record, outcome = play_scripted_game(game, setup.params, scheduled_game.key)
    params = msgspec.convert(setup.params, game.params)
    group_indexes = assign_seats(game, params, Deal(scheduled_game.key), len(scheduled_game.groups))
    seats = []
    for seat, role in enumerate(game.seats(params)):
        group, score = scheduled_game.groups[group_indexes[seat]], outcome.scores[seat]
        metrics = {name: values[seat] for name, values in outcome.seat_metrics.items()}
        seats.append(SeatResult(seat, group, role, score, metrics, "ok", 0, 0.01, "", ""))
        modify_seat(seats[-1], scheduled_game)
    result = GameResult("a-host", 0.1, dict(outcome.metrics), aggregate_group_results(seats))
    curves = aggregate_curves(GameOutput(seats, {}, outcome.curves, record))
    return EncodedGame(
        scheduled_game.id,
        msgspec.msgpack.encode(result),
        encode_provenance(configuration, scheduled_game),
        msgspec.msgpack.encode(curves),
        record,
        aggregate_logs(seats),
    )

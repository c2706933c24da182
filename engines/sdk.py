"""The Python SDK's base class, and the dispatch of protocol lines to a player object."""

import importlib
import importlib.util
from collections.abc import Callable, Iterable
from functools import cache, reduce
from operator import or_
from typing import Any, Generic

import msgspec

from engines.api import End, File, Game, P, Reply, Request, Start


class Player(Generic[P]):
    """The base class of players. Define a method per request `type` that returns the reply.

    The attributes below are set before your `__init__` runs, which takes no arguments.
    """

    id: int
    role: str
    seed: int
    params: P
    limits: dict[str, float]
    start: Any  # the whole `start` request

    def end(self, end: Any) -> None:
        """Handle the `end` request."""

    def _prepare(self, start: Any) -> None:
        """Initialize the state of a game's SDK class. Runs before the player's `__init__`."""

    def _track(self, request: Any) -> None:
        """Update the state of a game's SDK class. Runs before the handler of each request."""


def _convert_to_builtin(value: Any) -> Any:
    """Convert numpy values, ranges and other iterables in a reply to built-in types."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a reply cannot hold {value!r}")


_encode = msgspec.json.Encoder(enc_hook=_convert_to_builtin).encode
_EMPTY_REPLY = b"{}\n"
_REPLY_TYPES = (Reply, dict)


@cache
def _get_decoders(
    game: str, role_name: str
) -> tuple[Callable[[bytes], Start], Callable[[bytes], Any]]:
    role = _import_game(game).get_role(role_name)
    request_type = reduce(or_, [question.request for question in role.questions], role.end)
    return msgspec.json.Decoder(role.start).decode, msgspec.json.Decoder(request_type).decode


def _import_game(name: str) -> Game[Any]:
    game: Game[Any] = importlib.import_module(f"engines.{name}").GAME
    return game


def preload(game_name: str) -> None:
    """Import the game's SDK and build its decoders, once, before seats are forked."""
    game = _import_game(game_name)
    if importlib.util.find_spec(sdk_package := f"engines.{game_name}.player"):
        importlib.import_module(sdk_package)
    for adapter in game.adapters:
        if adapter.language == "python":
            _import_class(f"engines.{game_name}.player.{adapter.host}")
    for role in game.roles:
        _get_decoders(game_name, role.name)
    _list_file_params(game_name)


def _import_class(entry: str) -> Any:
    module, _, name = entry.partition(":")
    return getattr(importlib.import_module(module), name)


@cache
def _list_file_params(game: str) -> list[str]:
    fields = msgspec.structs.fields(_import_game(game).params)
    return [field.name for field in fields if field.type is File]


def create_player(cls: type[Player[Any]], start: Start, *args: Any) -> Player[Any]:
    """Create an instance of `cls` for the seat that `start` describes."""
    player = cls.__new__(cls)
    player.id, player.role, player.seed = start.id, start.role, start.seed
    player.limits, player.start = start.limits, start
    placeholders = dict.fromkeys(_list_file_params(start.game), File("", ""))
    player.params = msgspec.convert(start.params | placeholders, _import_game(start.game).params)
    player._prepare(start)
    player.__init__(*args)  # type: ignore[misc]
    return player


def open_seat(
    line: bytes, game: str, role: str, entry: str, adapter: str = ""
) -> tuple[bytes, Callable[[bytes], bytes]]:
    """Load the class `entry` ("module:class") and answer the `start` line with it.

    Return the reply, and a function that handles each later line and returns b"" for `end`.
    """
    decode_start, decode = _get_decoders(game, role)
    start = decode_start(line)
    if adapter:
        player = create_player(
            _import_class(f"engines.{game}.player.{adapter}"), start, _import_class(entry)
        )
    else:
        player = create_player(_import_class(entry), start)
    handlers: dict[type[Request], Callable[[Any], Any]] = {
        _import_game(game).get_role(role).end: player.end
    }
    for question in _import_game(game).get_role(role).questions:
        name = str(question.request.__struct_config__.tag)
        if not hasattr(player, name):
            raise TypeError(f"{type(player).__name__} needs a method {name}(self, request)")
        handlers[question.request] = getattr(player, name)
    track = player._track

    def handle_request(line: bytes) -> bytes:
        request = decode(line)
        track(request)
        reply = handlers[type(request)](request)
        if isinstance(request, End):
            return b""
        if isinstance(reply, _REPLY_TYPES):
            return _encode(reply) + b"\n"
        if reply is None:
            return _EMPTY_REPLY
        raise TypeError(
            f"{request.__struct_config__.tag}() returned {reply!r:.200}, "
            "which is not one of the game's replies"
        )

    return _EMPTY_REPLY, handle_request

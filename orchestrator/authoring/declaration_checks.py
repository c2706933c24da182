"""Static checks of a `Game` declaration."""

import importlib
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from engines.api import Curve, End, Game, Question, Reply, Request, Role, Start
from engines.sdk import Player


def get_brief_params(game: Game[Any]) -> Any:
    return msgspec.convert(game.brief, game.params)


def find_declaration_errors(game: Game[Any]) -> Iterator[str]:
    if type(game.version) is not int or game.version < 1:
        yield "`version` must be a positive integer"
    if game.on_no_move not in (None, "default", "forfeit"):
        yield f'`on_no_move` must be "default" or "forfeit"; got {game.on_no_move!r}'
    if not game.roles:
        yield "`roles` must list at least one Role"
    yield from _find_duplicate_names("role", (role.name for role in game.roles))
    yield from _find_duplicate_names("metric", ["score", *(metric.name for metric in game.metrics)])
    yield from _find_duplicate_names("curve", (c.name for c in game.charts if isinstance(c, Curve)))
    for role in game.roles:
        yield from (f"role {role.name}: {message}" for message in _find_role_errors(game, role))
    for adapter in game.adapters:
        if adapter.role not in [role.name for role in game.roles]:
            yield f"the adapter {adapter.host} is for an undeclared role, {adapter.role}"
    yield from _find_params_errors(game)


def _find_duplicate_names(category: str, names: Iterable[str]) -> Iterator[str]:
    for name, count in Counter(names).items():
        if count > 1:
            yield f"the {category} name {name!r} is duplicated or reserved: rename it"


def _is_subclass(value: Any, base: type) -> bool:
    return isinstance(value, type) and issubclass(value, base)


def _find_role_errors(game: Game[Any], role: Role) -> Iterator[str]:
    if not all(isinstance(question, Question) for question in role.questions):
        yield "`questions` must list Question(RequestType, ReplyType)"
        return
    expected_bases: list[tuple[Any, type]] = [(role.start, Start), (role.end, End)]
    for question in role.questions:
        expected_bases += [(question.request, Request), (question.reply, Reply)]
    if mismatches := [
        (message_type, base)
        for message_type, base in expected_bases
        if not _is_subclass(message_type, base)
    ]:
        yield from (
            f"{message_type!r} must extend api.{base.__name__}" for message_type, base in mismatches
        )
        return
    for message_type, _ in expected_bases:
        try:
            msgspec.json.Decoder(message_type)
        except (TypeError, NameError) as error:
            yield f"{message_type.__name__} has a field that JSON cannot represent: {error}"
    tags = [str(question.request.__struct_config__.tag) for question in role.questions]
    yield from _find_duplicate_names("request", [*tags, "end", *Player.__annotations__])
    reserved_fields = inspect.get_annotations(role.start).keys() & Start.__struct_fields__
    if reserved_fields and role.start is not Start:
        yield f"rename {sorted(reserved_fields)} in {role.start.__name__}: the referee sets them"
    if any(question.reply is Reply for question in role.questions):
        yield "each question's reply type must be a subclass of api.Reply, not api.Reply itself"
    if role.sdk != Player.__name__:
        has_sdk = (game.directory / "player" / "__init__.py").is_file()
        sdk = importlib.import_module(f"engines.{game.name}.player") if has_sdk else None
        if not _is_subclass(getattr(sdk, role.sdk, None), Player):
            yield f"player/__init__.py must define {role.sdk}, extending engines.sdk.Player"


def _find_params_errors(game: Game[Any]) -> Iterator[str]:
    if not _is_subclass(game.params, msgspec.Struct):
        yield "`params` must be a class that extends msgspec.Struct"
        return
    fields = msgspec.structs.fields(game.params)
    if unknown_keys := game.brief.keys() - {field.encode_name for field in fields}:
        yield f"`brief` sets {sorted(unknown_keys)}, which are not fields of `params`"
    try:
        params = get_brief_params(game)
    except msgspec.ValidationError as error:
        yield f"`brief` must be valid params, including every required field: {error}"
    else:
        yield from _find_seat_errors(game, params)


def _find_seat_errors(game: Game[Any], params: Any) -> Iterator[str]:
    seats, roles = game.seats(params), {role.name for role in game.roles}
    if isinstance(seats, str) or set(seats) != roles:
        yield f"`seats` must list one role per seat, covering {sorted(roles)}; got {seats!r:.80}"
        return
    if game.teams:
        teams = game.teams(params)
        if game.has_multiple_roles:
            yield "remove `teams`: with several roles, one group fills all the seats of a role"
        elif not all(teams) or sorted(s for team in teams for s in team) != list(range(len(seats))):
            yield f"`teams` must list seats 0 to {len(seats) - 1} once each; got {teams!r:.80}"
    if game.groups_per_game:
        max_group_count = len(game.teams(params)) if game.teams else len(seats)
        for group_count in (2, 3, max_group_count + 1):
            sizes = game.groups_per_game(params, group_count)
            if not sizes or not all(1 <= size <= max_group_count for size in sizes):
                yield (
                    f"for {group_count} groups, `groups_per_game` must list sizes "
                    f"from 1 to {max_group_count}"
                )
                break

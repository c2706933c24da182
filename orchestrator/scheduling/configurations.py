"""Expand a tournament and its entrants into configurations."""

import math
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import msgspec

from engines import catalog
from orchestrator.config.course import Course, Tournament, check_schedule_size
from orchestrator.config.param_grid import GridPoint
from orchestrator.errors import UserError
from orchestrator.formatting import suggest_name
from orchestrator.model.params import format_param_value
from orchestrator.model.schedule import Configuration, Entrant, GameSetup
from orchestrator.model.seating import has_unequal_seat_counts, list_teams
from orchestrator.scheduling.fillers import add_fillers
from orchestrator.scheduling.lineups import (
    Lineup,
    count_lineups,
    count_min_pairings,
    list_pairings,
    select_lineups,
)
from orchestrator.scheduling.small_deals import convert_to_auto, limit_lineup_count


class _ConfigurationSpec(msgspec.Struct):
    """The fields that differ between the configurations of one tournament."""

    point: GridPoint
    axes: dict[str, Any]  # added to `point.axes`: the line-up size, or the fixed players
    entrants: dict[str, Entrant]
    lineups: list[Lineup]
    sampled: bool = False
    shuffled: bool = False


def build_configurations(
    course: Course,
    tournament: Tournament,
    entrants: dict[str, Entrant],
    fixed: dict[Path, Entrant],
    invalid_groups: Collection[str],
    sandbox: str,
    runtime: str,
) -> list[Configuration]:
    """Build the configurations of `tournament`.

    `entrants` are the game's valid submissions. `invalid_groups` names the others, and those with
    a failed role. A configuration that is infeasible only because of `invalid_groups` gets a
    smaller line-up size or is omitted.
    """
    game = tournament.game
    selected_groups = select_groups(course, tournament, [*entrants, *invalid_groups])
    selected = {group: entrants[group] for group in sorted(selected_groups) if group in entrants}
    fixed_players = _resolve_fixed_players(tournament, fixed, {*entrants, *invalid_groups})
    if game.has_multiple_roles:
        are_all_valid = selected_groups.isdisjoint(invalid_groups)
        specs = _expand_by_role(tournament, selected, fixed_players, are_all_valid)
    else:
        specs = list(_expand_by_size(tournament, selected, len(selected_groups)))
    base_setup = build_setup(course, tournament, sandbox, runtime)
    configurations = []
    for spec in specs:
        axes = spec.point.axes | spec.axes
        name = " ".join(f"{key}={format_param_value(value)}" for key, value in axes.items())
        configurations.append(
            Configuration(
                tournament=tournament.name,
                name=name or "default",
                axes=axes,
                setup=msgspec.structs.replace(base_setup, params=spec.point.params),
                entrants=spec.entrants,
                lineups=spec.lineups,
                rotate=tournament.rotate,
                repeats=tournament.repeats or 1,
                sampled=spec.sampled,
                shuffled=spec.shuffled,
            )
        )
    if tournament.repeats is None:
        configurations = [convert_to_auto(tournament, each) for each in configurations]
    if fixed_players and not game.has_multiple_roles:
        return add_fillers(game, configurations, fixed_players[game.roles[0].name])
    return configurations


def build_setup(course: Course, tournament: Tournament, sandbox: str, runtime: str) -> GameSetup:
    """Build the setup of the first grid point. The other points differ only in `params`."""
    game = tournament.game
    return GameSetup(
        game=game.name,
        version=game.version,
        rules=catalog.compute_rules_hash(game),
        params=tournament.grid[0].params,
        limits=tournament.limits,
        sandbox=sandbox,
        image=course.image,
        preload=course.preload,
        runtime=runtime,
    )


def check_total_size(configurations: Sequence[Configuration]) -> None:
    game_count = sum(configuration.game_count for configuration in configurations)
    check_schedule_size("all tournaments together", len(configurations), game_count)


def select_groups(course: Course, tournament: Tournament, known_groups: list[str]) -> set[str]:
    """Return the `known_groups` that `tournament.groups` selects, or raise `UserError`."""
    directory = course.submissions / tournament.game.name
    if not known_groups:
        raise UserError(f"{tournament.location}: there are no submissions in {directory}")
    if tournament.groups is None:
        return set(known_groups)
    # File names from macOS may be in Unicode NFD, while typed text is usually NFC.
    groups_by_name = {unicodedata.normalize("NFC", group): group for group in sorted(known_groups)}
    selected_groups = set()
    for name, node in tournament.groups.items():
        if (group := groups_by_name.get(unicodedata.normalize("NFC", name))) is None:
            raise node.create_error(
                f"there is no group {name!r} in {directory}; {suggest_name(name, groups_by_name)}"
            )
        selected_groups.add(group)
    return selected_groups


def _expand_by_size(
    tournament: Tournament, entrants: dict[str, Entrant], selected_count: int
) -> Iterator[_ConfigurationSpec]:
    game, get_max_lineups = tournament.game, partial(limit_lineup_count, tournament, len(entrants))
    sized_points = []
    for point in tournament.grid:
        params = msgspec.convert(point.params, game.params)
        team_count = len(list_teams(game, params))
        max_size = team_count - bool(tournament.fixed)  # a fixed player fills at least one team
        if not max_size:
            raise UserError(
                f"{tournament.location}: a game has room for one group, which leaves no seat for "
                "a `fixed` player"
            )
        for size in _resolve_lineup_sizes(
            tournament, point, params, max_size, len(entrants), selected_count
        ):
            sized_points.append((point, size, {"groups_per_game": size} if team_count > 1 else {}))
    games_per_deal = sum(
        count_lineups(len(entrants), size, get_max_lineups(size))
        * (size if tournament.rotate else 1)
        for _, size, _ in sized_points
    )
    check_schedule_size(
        tournament.location, len(sized_points), games_per_deal * (tournament.repeats or 1)
    )
    for point, size, axes in sized_points:
        lineups = select_lineups(entrants, size, get_max_lineups(size))
        sampled = len(lineups) < math.comb(len(entrants), size)
        shuffled = not sampled and _is_order_sensitive(tournament, point, size)
        yield _ConfigurationSpec(point, axes, entrants, lineups, sampled, shuffled)


def _is_order_sensitive(tournament: Tournament, point: GridPoint, size: int) -> bool:
    """Return whether line-ups of `size` groups in name order could favor a group."""
    game = tournament.game
    # The rotations of two groups are all of their orders.
    if game.symmetric_seats or size <= (2 if tournament.rotate else 1):
        return False
    # With `shuffle_seats`, the order decides only which groups fill the remaining seats.
    return not game.shuffle_seats or has_unequal_seat_counts(game, point.params, size)


def _resolve_lineup_sizes(
    tournament: Tournament,
    point: GridPoint,
    params: Any,
    team_count: int,
    valid_count: int,
    selected_count: int,
) -> list[int]:
    if tournament.sizes is None:
        default = tournament.game.groups_per_game
        sizes = list(default(params, valid_count)) if default and valid_count else [valid_count]
    else:
        for size in tournament.sizes:
            error_prefix = f"groups_per_game is {size.node.value}"
            if size.resolve_size(selected_count) > selected_count:
                raise size.node.create_error(
                    f"{error_prefix}, but the tournament has {selected_count} groups"
                )
            if size.resolve_size(valid_count) > team_count:
                point_label = ", ".join(
                    f"{key}={format_param_value(value)}" for key, value in point.axes.items()
                )
                suffix = " beside the `fixed` player" if tournament.fixed else ""
                raise size.node.create_error(
                    f"{error_prefix}, but a game has room for {team_count} groups{suffix} "
                    f"({point_label})"
                )
        if not any(size.resolve_size(selected_count) for size in tournament.sizes):
            raise size.node.create_error(f"{error_prefix}, but the tournament has only one group")
        sizes = [size.resolve_size(valid_count) for size in tournament.sizes]
    clamped_sizes = dict.fromkeys(min(size, valid_count, team_count) for size in sizes)
    return [size for size in clamped_sizes if size > 0]


def _resolve_fixed_players(
    tournament: Tournament, fixed: dict[Path, Entrant], groups: set[str]
) -> dict[str, list[Entrant]]:
    """Return the fixed players by role. Logs are keyed by name, so prefix a name in `groups`."""
    fixed_players: dict[str, list[Entrant]] = {role: [] for role in tournament.fixed}
    paths_by_name: dict[str, Path] = {}
    for role, paths in tournament.fixed.items():
        for path in paths:
            name = fixed[path].group
            if role not in fixed[path].roles:
                raise UserError(
                    f"{tournament.location}: the fixed player {path} cannot play {role}"
                )
            if paths_by_name.setdefault(name, path) != path:
                raise UserError(
                    f"{tournament.location}: the fixed players {paths_by_name[name]} and {path} "
                    "have the same name; rename one"
                )
            name = f"fixed/{name}" if name in groups else name
            fixed_players[role].append(msgspec.structs.replace(fixed[path], group=name, fixed=True))
    return fixed_players


def _expand_by_role(
    tournament: Tournament,
    entrants: dict[str, Entrant],
    fixed_players: dict[str, list[Entrant]],
    are_all_valid: bool,
) -> list[_ConfigurationSpec]:
    groups_by_role = {
        role.name: [group for group, entrant in entrants.items() if role.name in entrant.roles]
        for role in tournament.game.roles
    }
    min_count = len(tournament.grid) * math.prod(map(len, fixed_players.values()))
    min_pairing_count = count_min_pairings(
        [groups_by_role[role] for role in groups_by_role if role not in fixed_players]
    )
    check_schedule_size(
        tournament.location, min_count, min_count * min_pairing_count * (tournament.repeats or 1)
    )
    variants = []
    for players in product(*fixed_players.values()):
        fixed_by_role = {
            role: player.group for role, player in zip(fixed_players, players, strict=True)
        }
        candidates = [
            [fixed_by_role[role]] if role in fixed_by_role else groups_by_role[role]
            for role in groups_by_role
        ]
        if pairings := list_pairings(candidates):
            all_entrants = entrants | {player.group: player for player in players}
            paired_groups = sorted({group for lineup in pairings for group in lineup})
            variants.append(
                (fixed_by_role, {group: all_entrants[group] for group in paired_groups}, pairings)
            )
    if not variants and are_all_valid:
        availability = "; ".join(
            f"{role}: {', '.join(groups) or 'nobody'}"
            for role, groups in groups_by_role.items()
            if role not in fixed_players
        )
        raise UserError(
            f"{tournament.location}: no game can be played, because each role needs a different "
            f"group ({availability}); add a submission, or give a role to a `fixed` player"
        )
    return [
        _ConfigurationSpec(point, *variant) for point in tournament.grid for variant in variants
    ]

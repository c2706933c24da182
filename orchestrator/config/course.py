"""Load and validate `tournaments.yaml`."""

import math
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct
from msgspec.structs import replace

from engines import catalog
from engines.api import Game
from orchestrator.config.deadlines import parse_deadline, parse_timezone
from orchestrator.config.grading import Grading, parse_grading
from orchestrator.config.overrides import Override, parse_overrides, resolve_settings
from orchestrator.config.param_grid import GridPoint, expand_grid
from orchestrator.config.param_parser import merge_limits
from orchestrator.config.repeats import parse_max_games, parse_repeats
from orchestrator.config.yaml_converter import convert_node, get_mapping, read_yaml
from orchestrator.config.yaml_parser import MAX_YAML_BYTES, YamlNode
from orchestrator.errors import UserError
from orchestrator.formatting import suggest_name
from sandbox.backends.names import BackendName
from sandbox.limits import Limits

MAX_GAMES = 10_000_000
MAX_CONFIGURATIONS = 20_000

_PositiveInt = Annotated[int, Meta(ge=1)]
_EMPTY_NODE = YamlNode("", "")


class _TournamentEntry(Struct):
    game: YamlNode
    params: YamlNode | None = None
    groups: list[YamlNode] | None = None
    groups_per_game: list[YamlNode] | None = None
    max_lineups: Annotated[int, Meta(ge=1, le=100_000)] = 100
    fixed: YamlNode = _EMPTY_NODE
    repeats: YamlNode | None = None
    max_games: YamlNode | None = None
    rotate: bool | None = None
    public: bool = False
    limits: YamlNode = _EMPTY_NODE


class _CourseFile(Struct):
    tournaments: YamlNode
    submissions: str = "submissions"
    sandbox: BackendName = BackendName.AUTO
    image: str | None = None
    preload: list[YamlNode] | None = None
    seed: str | None = None
    limits: YamlNode = _EMPTY_NODE
    overrides: YamlNode = _EMPTY_NODE
    title: str | None = None
    roster: str | None = None
    timezone: YamlNode | None = None
    deadline: YamlNode | None = None
    pseudonyms: bool | None = None
    grading: YamlNode = _EMPTY_NODE


class LineupSize(Struct, frozen=True):
    """One value of `groups_per_game`."""

    count: int  # 0 encodes `all`, and -1 encodes `all-1`
    node: YamlNode

    def resolve_size(self, group_count: int) -> int:
        return self.count if self.count > 0 else group_count + self.count


class Tournament(Struct, frozen=True, kw_only=True):
    """A validated entry of `tournaments`."""

    name: str
    location: str  # "FILE:LINE"
    game: Game[Any]
    game_path: Path | None  # with symlinks unresolved; None unless `game` is given as a path
    limits: Limits
    grid: list[GridPoint]
    instance_files: list[Path]
    groups: dict[str, YamlNode] | None  # None selects all groups
    sizes: list[LineupSize] | None  # None selects `Game.groups_per_game`
    max_lineups: int
    fixed: dict[str, list[Path]]  # the fixed players' paths, by role
    repeats: int | None  # None selects `auto`
    max_games: int | None = None  # per configuration; None selects the default of `auto`
    rotate: bool
    requires_rotation: bool = False  # whether `rotate: true` is explicit
    public: bool = False  # whether the server may reveal `instance_files`

    @property
    def game_directory(self) -> Path | None:
        """The game's real directory, if `game` is given as a path."""
        return self.game_path and self.game.directory


class Course(Struct, frozen=True, kw_only=True):
    """A validated `tournaments.yaml`."""

    path: Path
    submissions: Path
    sandbox: str
    image: str | None
    preload: tuple[str, ...]
    seed: str | None
    limits: Limits
    tournaments: list[Tournament]
    overrides: list[Override] = []
    title: str | None = None
    roster: Path | None = None
    timezone: ZoneInfo | None = None  # None is the host's time zone
    deadline: datetime | None = None  # aware; a submission at this instant is on time
    pseudonyms: bool | None = None  # None hides only the groups that are named after a student
    grading: Grading = Grading()

    @property
    def server_directory(self) -> Path:
        """The state of `tourney serve`, which includes every group's secret link."""
        return self.path.absolute().parent / "server-state"

    def get_deadline(self, game: str, group: str) -> datetime | None:
        """Return the group's own deadline for `game`, or else the course's."""
        return resolve_settings(self.overrides, game, group).deadline or self.deadline


def load_course(path: Path) -> Course:
    """Load `path`. Raise `UserError` for every error that does not depend on the submissions."""
    course_file, course = _read_course_file(path)
    base_directory, limits = path.absolute().parent, course.limits
    tournaments: list[Tournament] = []
    configuration_count = game_count = 0
    for name, node in get_mapping(course_file.tournaments, "tournaments").items():
        tournament = _parse_tournament(name, node, base_directory, limits)
        _check_unique_game_name(tournament, tournaments)
        tournaments.append(tournament)
        min_configuration_count = len(tournament.grid) * math.prod(
            map(len, tournament.fixed.values())
        )
        configuration_count += min_configuration_count
        game_count += min_configuration_count * (tournament.repeats or tournament.max_games or 1)
        check_schedule_size(node.location, configuration_count, game_count)
    if not tournaments:
        raise course_file.tournaments.create_error(
            "tournaments is empty; indent each tournament under it"
        )
    overrides = parse_overrides(
        course_file.overrides, {tournament.game.name for tournament in tournaments}, course.timezone
    )
    return replace(course, tournaments=tournaments, overrides=overrides)


def load_course_settings(path: Path, game: Game[Any]) -> Course:
    """Load the course without tournaments, and with the limits of the first tournament of `game`.

    This reads no fixed players or instance files, so it also works on a student's machine.
    """
    course_file, course = _read_course_file(path)
    for name, node in get_mapping(course_file.tournaments, "tournaments").items():
        entry = convert_node(node, _TournamentEntry, f"the tournament {name!r}")
        reference = convert_node(entry.game, str, "game")
        has_same_name = catalog.find_reference_name(reference, [game.name]) is not None
        if has_same_name or _is_path_of_game(game, reference, path.absolute().parent):
            return replace(course, limits=_parse_limits(course.limits, entry.limits))
    return course


def load_course_policies(path: Path) -> Course:
    """Load the course without tournaments, so without loading any game or instance file."""
    course_file, course = _read_course_file(path)
    return replace(course, overrides=parse_overrides(course_file.overrides, None, course.timezone))


def _read_course_file(path: Path) -> tuple[_CourseFile, Course]:
    try:
        with path.open("rb") as stream:
            course_file = read_yaml(stream.read(MAX_YAML_BYTES + 1), str(path), _CourseFile)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    timezone = parse_timezone(course_file.timezone) if course_file.timezone else None
    return course_file, Course(
        path=path,
        submissions=path.absolute().parent / Path(course_file.submissions).expanduser(),
        sandbox=course_file.sandbox,
        image=course_file.image,
        preload=("numpy",)
        if course_file.preload is None
        else tuple(map(_parse_module_name, course_file.preload)),
        seed=course_file.seed,
        limits=_parse_limits(Limits(), course_file.limits),
        tournaments=[],
        title=course_file.title,
        roster=path.absolute().parent / Path(course_file.roster).expanduser()
        if course_file.roster
        else None,
        timezone=timezone,
        deadline=parse_deadline(course_file.deadline, timezone) if course_file.deadline else None,
        pseudonyms=course_file.pseudonyms,
        grading=parse_grading(course_file.grading),
    )


def check_schedule_size(location: str, configuration_count: int, game_count: int) -> None:
    """Raise `UserError` if a count exceeds `MAX_GAMES` or `MAX_CONFIGURATIONS`."""
    for count, limit, unit in [
        (game_count, MAX_GAMES, "games"),
        (configuration_count, MAX_CONFIGURATIONS, "configurations"),
    ]:
        if count > limit:
            raise UserError(
                f"{location}: the schedule has at least {count:,} {unit}, and the limit is "
                f"{limit:,}; use fewer repeats, params or line-ups"
            )


def _parse_tournament(
    name: str, node: YamlNode, base_directory: Path, limits: Limits
) -> Tournament:
    if name in _TournamentEntry.__struct_fields__ and not isinstance(node.value, dict):
        raise node.create_error(
            f"{name} belongs to a tournament; indent it under the tournament's name"
        )
    entry: _TournamentEntry = convert_node(node, _TournamentEntry, f"the tournament {name!r}")
    for key in ("groups", "groups_per_game"):
        if getattr(entry, key) == []:
            raise get_mapping(node, name)[key].create_error(f"{key} is an empty list")
    reference = convert_node(entry.game, str, "game")
    try:
        game = catalog.load(reference, base_directory)
    except catalog.GameLoadError as error:
        raise entry.game.create_error(str(error)) from None
    if entry.groups_per_game and game.has_multiple_roles:
        raise entry.groups_per_game[0].create_error(
            f"{game.name} has one group per role, so groups_per_game does not apply"
        )
    grid_points, instance_files = expand_grid(
        game, entry.params or YamlNode("", node.location), base_directory
    )
    group_nodes = {convert_node(group, str, "groups"): group for group in entry.groups or []}
    repeats = parse_repeats(entry.repeats)
    return Tournament(
        name=name,
        location=node.location,
        game=game,
        game_path=base_directory / Path(reference).expanduser()
        if _is_path_of_game(game, reference, base_directory)
        else None,
        limits=_parse_limits(limits, entry.limits),
        grid=grid_points,
        instance_files=instance_files,
        groups=group_nodes or None,
        sizes=[_parse_lineup_size(size) for size in entry.groups_per_game or []] or None,
        max_lineups=entry.max_lineups,
        fixed=_parse_fixed_players(game, entry.fixed, base_directory),
        repeats=repeats,
        max_games=parse_max_games(entry.max_games, repeats),
        rotate=entry.rotate is not False and not game.has_multiple_roles,
        requires_rotation=bool(entry.rotate),
        public=entry.public,
    )


def _is_path_of_game(game: Game[Any], reference: str, base_directory: Path) -> bool:
    """Return whether `reference` is the path of the game's directory or of its parent."""
    return (base_directory / Path(reference).expanduser()).resolve() in (
        game.directory,
        game.directory.parent,
    )


def _check_unique_game_name(tournament: Tournament, previous: list[Tournament]) -> None:
    """Reject two different games with one name: results and submissions identify games by name."""
    game = tournament.game
    for other in previous:
        if other.game.name == game.name and other.game.directory != game.directory:
            raise UserError(
                f"{tournament.location}: another game named {game.name} is used at "
                f"{other.location}; rename one of the directories"
            )


def _parse_limits(defaults: Limits, node: YamlNode) -> Limits:
    return merge_limits(defaults, get_mapping(node, "limits", Limits.__struct_fields__))


def _parse_module_name(node: YamlNode) -> str:
    name: str = convert_node(node, str, "preload")
    if not all(part.isidentifier() for part in name.split(".")):
        raise node.create_error(f"preload takes modules, like [numpy, scipy.linalg], not {name!r}")
    return name


def _parse_lineup_size(node: YamlNode) -> LineupSize:
    text = "".join(convert_node(node, str, "groups_per_game").lower().split())
    if text[:1].isdigit():
        return LineupSize(convert_node(node, _PositiveInt, "groups_per_game"), node)
    if text not in ("all", "all-1", "all\u20131", "all\u22121"):  # en dash and minus sign
        raise node.create_error(
            f"groups_per_game takes a number from 1, all or all-1, not {node.value!r}"
        )
    return LineupSize(0 if text == "all" else -1, node)


def _parse_fixed_players(
    game: Game[Any], node: YamlNode, base_directory: Path
) -> dict[str, list[Path]]:
    roles = [role.name for role in game.roles]
    entries = get_mapping(node, "fixed", roles)
    if len(entries) == len(roles) > 1:
        raise node.create_error(
            f"fixed takes every role of {game.name}, which leaves none for the groups"
        )
    fixed = {}
    for role, players in entries.items():
        fixed[role] = list(
            dict.fromkeys(
                _resolve_player_path(item, role, base_directory) for item in players.list_items()
            )
        )
        if not fixed[role]:
            raise players.create_error(f"{role} is an empty list")
    return fixed


def _resolve_player_path(node: YamlNode, role: str, base_directory: Path) -> Path:
    path = base_directory / Path(convert_node(node, str, role)).expanduser()
    if not path.exists():
        sibling_names = sorted(entry.name for entry in path.parent.glob("*"))
        hint = f"; {suggest_name(path.name, sibling_names)}" if sibling_names else ""
        raise node.create_error(f"the fixed player {path} does not exist{hint}")
    return path

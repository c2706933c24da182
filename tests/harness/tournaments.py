"""Build courses, configurations and game results in memory, without submissions or a sandbox."""

from pathlib import Path

from engines import catalog
from orchestrator.config.course import load_course
from orchestrator.model.game_ids import GameSequence
from orchestrator.model.results import GameResult, GroupResult
from orchestrator.model.schedule import Entrant
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.scheduling.configurations import build_configurations

PUZZLE_DIRECTORY = Path(__file__).with_name("puzzle")


def load_game(name):
    """Load a built-in game, or the test game `puzzle`."""
    return catalog.load(str(PUZZLE_DIRECTORY) if name == "puzzle" else name)


def parse_course(directory, text):
    """Write `text` to `directory`/t.yaml and load it. PUZZLE expands to the test game's path."""
    path = directory / "t.yaml"
    path.write_text(text.replace("PUZZLE", f"'{PUZZLE_DIRECTORY}'"), "utf-8")
    return load_course(path)


def schedule_tournament(directory, text, groups, invalid_groups=(), roles_by_group=None):
    """Return the configurations of the tournament `text`, a YAML mapping.

    A group that is not in `roles_by_group` plays every role.
    """
    course = parse_course(directory, f"tournaments:\n  t: {text}")
    (tournament,) = course.tournaments
    all_roles = tuple(role.name for role in tournament.game.roles)

    def create_entrant(name):
        return Entrant(name, f"hash of {name}", (roles_by_group or {}).get(name, all_roles))

    paths = [path for paths in tournament.fixed.values() for path in paths]
    fixed_entrants = {path: create_entrant(path.stem) for path in paths}
    entrants = {group: create_entrant(group) for group in groups}
    return build_configurations(
        course, tournament, entrants, fixed_entrants, invalid_groups, "none", ""
    )


def create_aggregator(configuration):
    """Return an empty aggregator and the scheduled games of `configuration`."""
    aggregator = ResultAggregator(load_game(configuration.setup.game), configuration)
    return aggregator, list(GameSequence("seed", configuration))


def create_result(aggregator, scheduled_game, scores, metrics=None):
    """Create a game's result from `scores`, which are in the order of `scheduled_game.groups`."""
    roles = [role.name for role in aggregator.game.roles] * len(scheduled_game.groups)
    group_results = [
        GroupResult(group, role, 1, score, {}, "ok", 0, 0.25)
        for group, role, score in zip(scheduled_game.groups, roles, scores, strict=False)
    ]
    return GameResult("node", 1.0, metrics or {}, group_results)


def create_tournament_aggregator(directory, text, groups):
    """Call `create_aggregator` for the tournament `text`, which must have one configuration."""
    (configuration,) = schedule_tournament(directory, text, groups)
    return create_aggregator(configuration)

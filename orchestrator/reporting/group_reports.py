"""Collect each group's standings, games and logs for its pages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from msgspec import Struct

from orchestrator.model.game_ids import GameSequence
from orchestrator.model.participation import Absence
from orchestrator.model.results import SeatLog
from orchestrator.model.schedule import Configuration, Schedule
from orchestrator.model.standing import Standing
from orchestrator.ranking.standing_rows import is_lower_better
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.reporting.leaderboard import Leaderboard, TournamentStandings, build_standings
from orchestrator.reporting.pseudonyms import rename_groups_in_warning
from orchestrator.storage.store import Store


class GameReference(Struct, gc=False):
    id: str
    configuration: Configuration
    repeat: int


class StandingEntry(Struct, frozen=True):
    standing: Standing
    ranked_count: int  # the number of ranked groups in the same leaderboard
    is_lower_better: bool


class TournamentSection(Struct):
    """The part of a group's page that shows one tournament."""

    has_multiple_roles: bool
    warnings: list[str]
    entry_points: dict[str, str]  # by role
    absences: list[Absence]
    entries: list[StandingEntry] = []


class ProgressStep(Struct, frozen=True):
    """A group's overall standing by score, in one tournament and role."""

    tournament: str
    standing: Standing | None
    ranked_count: int


class GroupReport(Struct):
    """The data of one group's pages."""

    exclusion_reasons: dict[str, str] = {}  # by game name, for games without a tournament
    games: dict[str, GameReference] = {}  # by id
    sections: dict[str, TournamentSection] = {}  # by tournament
    progress: dict[str, list[ProgressStep]] = {}  # by game and role, if it has two tournaments
    # (score, game id) by (tournament, configuration, role)
    min_scores: dict[tuple[str, str, str], tuple[float, str]] = {}
    max_scores: dict[tuple[str, str, str], tuple[float, str]] = {}


# Games whose logs have the same status, message and text.
LogGroup = list[tuple[GameReference, SeatLog]]


def build_group_reports(
    store: Store, schedule: Schedule, aggregators: Sequence[ResultAggregator]
) -> dict[str, GroupReport]:
    """Return the report of each ranked, absent or excluded group, sorted by name."""
    reports: dict[str, GroupReport] = defaultdict(GroupReport)
    tournaments = build_standings(store, schedule, aggregators)
    for tournament in tournaments:
        for group, section in _build_sections(tournament).items():
            reports[group].sections[tournament.name] = section
    scheduled_game_names = {tournament.game.name for tournament in tournaments}
    for submission_name, reason in schedule.excluded_submissions.items():
        game_name, _, group = submission_name.partition("/")
        if game_name not in scheduled_game_names:
            reports[group].exclusion_reasons[game_name] = reason
    for aggregator in aggregators:
        ranked_reports = {group: reports[group] for group in aggregator.list_ranked_groups()}
        _add_games(ranked_reports, store, schedule, aggregator.configuration)
    _add_progress(reports, tournaments)
    for report in reports.values():
        for section in report.sections.values():
            section.warnings = [
                rename_groups_in_warning(warning, schedule.presentation, schedule.list_groups())
                for warning in section.warnings
            ]
    return {group: reports[group] for group in sorted(reports)}


def _add_progress(
    reports: dict[str, GroupReport], tournaments: Sequence[TournamentStandings]
) -> None:
    boards_by_label: dict[str, dict[str, Leaderboard]] = defaultdict(dict)
    for tournament in tournaments:
        game = tournament.game
        for board in (each for each in tournament.overall if each.metric == "score"):
            label = f"{game.title}, {board.role}" if game.has_multiple_roles else game.title
            boards_by_label[label][tournament.name] = board
    for label, boards in boards_by_label.items():
        groups = {row.group for board in boards.values() for row in board.rows if row.rank}
        for name, board in boards.items() if len(boards) > 1 else ():
            rows = {row.group: row for row in board.rows if row.rank}
            for group in groups:
                step = ProgressStep(name, rows.get(group), len(rows))
                reports[group].progress.setdefault(label, []).append(step)


def _build_sections(tournament: TournamentStandings) -> dict[str, TournamentSection]:
    game, participation = tournament.game, tournament.participation
    ranked_groups = tournament.get_ranked_groups()
    sections = {
        group: TournamentSection(
            has_multiple_roles=game.has_multiple_roles,
            warnings=tournament.warnings,
            entry_points=participation.entry_points.get(group, {}),
            absences=[absence for absence in participation.absences if absence.group == group],
        )
        for group in tournament.list_groups()
    }
    overall = tournament.overall if len(tournament.configurations) > 1 else []
    for leaderboard in chain(overall, *tournament.configurations):
        ranked_count = sum(standing.rank is not None for standing in leaderboard.rows)
        is_lower = is_lower_better(game, leaderboard.role, leaderboard.metric)
        for standing in leaderboard.rows:
            if standing.group in ranked_groups:
                entry = StandingEntry(standing, ranked_count, is_lower)
                sections[standing.group].entries.append(entry)
    return sections


def _add_games(
    reports: dict[str, GroupReport], store: Store, schedule: Schedule, configuration: Configuration
) -> None:
    """Add the stored games of `configuration` to the `reports` of the groups that played them."""
    sequence = GameSequence(schedule.get_seed(configuration.tournament), configuration)
    for scheduled_game, result in store.iter_results(sequence):
        game = GameReference(scheduled_game.id, configuration, scheduled_game.repeat)
        for group_result in result.group_results if result else ():
            if report := reports.get(group_result.group):
                report.games[game.id] = game
                key = configuration.tournament, configuration.name, group_result.role
                score = group_result.score, game.id
                report.min_scores[key] = min(score, report.min_scores.get(key, score))
                report.max_scores[key] = max(score, report.max_scores.get(key, score))


def group_identical_logs(
    logs: Iterable[tuple[GameReference, SeatLog]],
) -> dict[str, list[LogGroup]]:
    """Return the log groups by status, each list in descending order of game count."""
    by_status: dict[str, dict[tuple[str, str], LogGroup]] = defaultdict(lambda: defaultdict(list))
    for game, log in sorted(logs, key=lambda pair: _get_sort_key(pair[0])):
        by_status[log.kind][log.message, log.text].append((game, log))
    return {
        status: sorted(by_status[status].values(), key=len, reverse=True)
        for status in sorted(by_status)
    }


def _get_sort_key(game: GameReference) -> tuple[str, str, int, str]:
    return game.configuration.tournament, game.configuration.name, game.repeat, game.id

"""Build the standings tables that the terminal, CSV, dashboard and pages all display."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from engines.api import Game
from orchestrator.model.participation import Absence, Participation
from orchestrator.model.schedule import Schedule
from orchestrator.model.standing import Standing
from orchestrator.ranking.overall import compute_overall_standings
from orchestrator.ranking.standing_rows import OVERALL
from orchestrator.ranking.standings import ResultAggregator, group_by_tournament
from orchestrator.storage.store import Store


class Leaderboard(Struct, frozen=True):
    """The standings of one role and metric, in one configuration or overall."""

    configuration: str
    role: str
    metric: str
    rows: list[Standing]  # in rank order; empty until a deal is complete
    absences: list[Absence]  # displayed after `rows`, with no rank
    warnings: list[str]  # these apply to every row

    def get_common_note(self) -> str:
        """Return the note that all rows share, to display once, or else ""."""
        notes = {row.note for row in self.rows}
        return notes.pop() if len(notes) == 1 else ""

    def list_notices(self) -> list[str]:
        return list(filter(None, [*self.warnings, self.get_common_note()]))


class TournamentStandings(Struct, frozen=True):
    """All leaderboards of one tournament."""

    name: str
    game: Game[Any]
    aggregators: list[ResultAggregator]  # empty if there is no valid line-up
    participation: Participation
    warnings: list[str]
    overall: list[Leaderboard]
    configurations: list[list[Leaderboard]]  # in the order of `aggregators`

    def iter_leaderboards(self) -> Iterator[Leaderboard]:
        for leaderboards in [*self.configurations, self.overall]:
            yield from leaderboards

    def get_ranked_groups(self) -> set[str]:
        return {
            group for aggregator in self.aggregators for group in aggregator.list_ranked_groups()
        }

    def list_groups(self) -> set[str]:
        """Return the groups that play, and those that are absent."""
        return self.get_ranked_groups() | {each.group for each in self.participation.absences}


def build_standings(
    store: Store, schedule: Schedule, aggregators: Sequence[ResultAggregator]
) -> list[TournamentStandings]:
    """Return the standings of every tournament in `schedule`, including those with no games."""
    aggregators_by_tournament = group_by_tournament(aggregators)
    tournaments = []
    for name, participation in schedule.get_participation().items():
        tournament_aggregators = aggregators_by_tournament.get(name, [])
        game = (
            tournament_aggregators[0].game
            if tournament_aggregators
            else store.load_game(participation.game)
        )
        absences = participation.absences
        tournaments.append(
            TournamentStandings(
                name=name,
                game=game,
                aggregators=tournament_aggregators,
                participation=participation,
                warnings=list_warnings(tournament_aggregators),
                overall=build_leaderboards(game, tournament_aggregators, absences, overall=True),
                configurations=[
                    build_leaderboards(game, [a], absences) for a in tournament_aggregators
                ],
            )
        )
    return tournaments


def build_leaderboards(
    game: Game[Any],
    aggregators: Sequence[ResultAggregator],
    absences: Sequence[Absence] = (),
    *,
    overall: bool = False,
) -> list[Leaderboard]:
    """Return a leaderboard per role and metric. Unless `overall`, pass exactly one aggregator."""
    name = OVERALL if overall else aggregators[0].configuration.name
    group_roles = (
        aggregators[0].list_ranked_roles() if aggregators else [role.name for role in game.roles]
    )
    rows_by_key: dict[tuple[str, str], list[Standing]] = {}
    for row in (
        compute_overall_standings(aggregators) if overall else aggregators[0].compute_standings()
    ):
        rows_by_key.setdefault((row.role, row.metric), []).append(row)
    for role in group_roles:
        rows_by_key.setdefault((role, "score"), [])
    warnings = list_warnings(aggregators)
    leaderboards = []
    for (role, metric), rows in rows_by_key.items():
        role_absences = [a for a in absences if role in group_roles and a.role in (None, role)]
        leaderboards.append(Leaderboard(name, role, metric, rows, role_absences, warnings))
    return leaderboards


def count_ranked_games(aggregators: Sequence[ResultAggregator]) -> int:
    """Return the number of games in complete deals."""
    return sum(a.deal_count * a.configuration.games_per_deal for a in aggregators)


def list_warnings(aggregators: Sequence[ResultAggregator]) -> list[str]:
    """Return the reasons why standings over `aggregators` are not final."""
    ranked_count = count_ranked_games(aggregators)
    scheduled_count = sum(aggregator.configuration.game_count for aggregator in aggregators)
    provisional_warning = (
        f"Provisional: only complete deals count, which so far hold {ranked_count:,} of "
        f"{scheduled_count:,} games."
    )
    return [provisional_warning] * (ranked_count < scheduled_count) + describe_fixed_player_faults(
        aggregators
    )


def describe_fixed_player_faults(aggregators: Sequence[ResultAggregator]) -> list[str]:
    """Return a warning per fixed player that had a fault other than an illegal reply."""
    faults_by_player: dict[str, dict[str, int]] = {}
    for aggregator in aggregators:
        for (player, status), game_count in aggregator.count_fixed_player_faults().items():
            if status != "illegal":
                faults = faults_by_player.setdefault(player, {})
                faults[status] = faults.get(status, 0) + game_count
    return [
        f"Unreliable: the fixed player {player} failed in {sum(faults.values()):,} of its games "
        f"({', '.join(f'{status}: {count:,}' for status, count in faults.items())}), "
        "so default moves replaced it."
        for player, faults in faults_by_player.items()
    ]

"""Write `report.html`, which the whole class sees. It contains no logs, code, paths or seed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from orchestrator.atomic_file import replace_atomically
from orchestrator.model.presentation import Presentation
from orchestrator.model.schedule import Schedule
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.ranking.statistics import MIN_DEALS
from orchestrator.reporting.chart_data import build_chart_data
from orchestrator.reporting.html_renderer import (
    ASSETS_DIRECTORY,
    compress_json,
    get_group_color,
    render_page,
)
from orchestrator.reporting.leaderboard import (
    TournamentStandings,
    build_standings,
    count_ranked_games,
)
from orchestrator.reporting.pseudonyms import rename_groups_in_chart_data, rename_groups_in_warning
from orchestrator.storage.store import Store

REPORT_FILE = "report.html"
_STYLESHEETS = [ASSETS_DIRECTORY / name for name in ("report.css", "charts.css")]
_SCRIPTS = [ASSETS_DIRECTORY / name for name in ("charts.js", "report_cards.js", "report.js")]


class _UsageTotals(Struct):
    """A group's totals in one role, over all configurations of a tournament."""

    fault_counts: Counter[str] = field(default_factory=Counter)
    game_count: int = 0
    seat_count: int = 0
    cpu_seconds: float = 0


def write_report(store: Store, schedule: Schedule, aggregators: Sequence[ResultAggregator]) -> Path:
    """Atomically replace the report in the directory of `store`, and return its path."""
    tournaments = build_standings(store, schedule, aggregators)
    presentation, get_name = schedule.presentation, schedule.presentation.get_public_name
    colors = _assign_colors(aggregators, get_name)
    chart_data = [
        build_chart_data(store, schedule.get_seed(tournament.name), tournament)
        if tournament.configurations
        else None
        for tournament in tournaments
    ]
    for tournament_data in filter(None, chart_data) if presentation.has_pseudonyms else ():
        rename_groups_in_chart_data(tournament_data, presentation)
    script_data = {"colors": list(colors.items()), "tournaments": chart_data}
    absent_submissions = {
        f"{tournament.game.name}/{get_name(absence.group)}"
        for tournament in tournaments
        for absence in tournament.participation.absences
        if absence.role is None
    }
    for submission_name in schedule.excluded_submissions:
        game_name, _, group = submission_name.partition("/")
        absent_submissions.add(f"{game_name}/{get_name(group)}")
    context = {
        "title": presentation.title or "Tournament report",
        "tournaments": [_build_template_context(each, presentation) for each in tournaments],
        "groups": sorted({get_name(group) for t in tournaments for group in t.get_ranked_groups()}),
        "colors": colors,
        "excluded_submissions": sorted(absent_submissions),
        "min_deals": MIN_DEALS,
        "data": compress_json(msgspec.json.encode(script_data)),
    }
    page = render_page("report.html", context, _STYLESHEETS, _SCRIPTS)
    path = store.directory / REPORT_FILE
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(page, "utf-8")
    return path


def _assign_colors(
    aggregators: Sequence[ResultAggregator], get_name: Callable[[str], str]
) -> dict[str, str]:
    """Assign the most distinct colors to the best mean ranks: large charts color only those."""
    ranks: dict[str, list[int]] = {
        group: [] for aggregator in aggregators for group in aggregator.configuration.entrants
    }
    for aggregator in aggregators:
        for standing in aggregator.compute_standings():
            if standing.rank:
                ranks[standing.group].append(standing.rank)
    groups = sorted(ranks, key=lambda group: (fmean(ranks[group] or [len(ranks)]), get_name(group)))
    return {get_name(group): get_group_color(index) for index, group in enumerate(groups)}


def _build_template_context(
    tournament: TournamentStandings, presentation: Presentation
) -> dict[str, Any]:
    """Return the `tournament` variable of templates/report.html."""
    get_name, totals = presentation.get_public_name, _sum_usage(tournament.aggregators)
    roles = [role.name for role in tournament.game.roles]
    keys = sorted(totals, key=lambda key: (roles.index(key[0]), get_name(key[1])))
    usage = {(role, get_name(group)): totals[role, group] for role, group in keys}
    absences = [replace(a, group=get_name(a.group)) for a in tournament.participation.absences]
    entrants = {group for each in tournament.aggregators for group in each.configuration.entrants}
    return {
        "name": tournament.name,
        "game": tournament.game,
        "warnings": [
            rename_groups_in_warning(each, presentation, entrants) for each in tournament.warnings
        ],
        "absences": sorted(absences, key=lambda absence: absence.group),
        "group_count": len(tournament.get_ranked_groups()),
        "configuration_count": len(tournament.configurations),
        "ranked_game_count": count_ranked_games(tournament.aggregators),
        "usage": usage,
        "max_seat_cpu_seconds": max(
            (totals.cpu_seconds / totals.seat_count for totals in usage.values()), default=0
        ),
    }


def _sum_usage(aggregators: Sequence[ResultAggregator]) -> dict[tuple[str, str], _UsageTotals]:
    """Return the totals by (role, group)."""
    totals_by_player: dict[tuple[str, str], _UsageTotals] = defaultdict(_UsageTotals)
    for aggregator in aggregators:
        for role in aggregator.list_ranked_roles() if aggregator.deal_count else ():
            for group, usage in aggregator.compute_usage(role).items():
                totals = totals_by_player[role, group]
                totals.game_count += usage.game_count
                totals.seat_count += usage.seat_count
                totals.cpu_seconds += usage.cpu_seconds
                totals.fault_counts.update(usage.faults)
    return totals_by_player

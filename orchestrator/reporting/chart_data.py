"""Compute the JSON from which the report's scripts draw all tables and charts.

To add a chart for every game:

1. Add its data in `_serialize_configuration`, unless the leaderboard rows already contain it.
   The whole class sees this JSON, so it must not contain logs, paths or the seed.
   Rename any groups that it names in `pseudonyms.rename_groups_in_chart_data`.
2. Write its card function in assets/report_cards.js, and add it to `CONFIGURATION_CARDS`.

A chart for one game needs no change here: declare a `Curve` or `Scatter` in `Game.charts`.
"""

from typing import Any

import msgspec
import numpy as np

from engines.api import Game
from orchestrator.model.params import format_param_value
from orchestrator.model.standing import Standing
from orchestrator.ranking.standing_rows import is_lower_better
from orchestrator.ranking.standings import ResultAggregator
from orchestrator.reporting.game_charts import build_game_charts, round_for_display
from orchestrator.reporting.leaderboard import Leaderboard, TournamentStandings
from orchestrator.reporting.pair_records import count_pair_records
from orchestrator.storage.store import Store


def build_chart_data(store: Store, seed: str, tournament: TournamentStandings) -> dict[str, Any]:
    """Return the `tournament` object of assets/report_cards.js. Requires a configuration."""
    game, aggregators = tournament.game, tournament.aggregators
    roles = aggregators[0].list_ranked_roles()
    return {
        "roles": roles,
        "has_multiple_roles": game.has_multiple_roles,
        "metrics": [("score", ""), *((metric.name, metric.about) for metric in game.metrics)],
        "overall": _serialize_leaderboards(game, roles, tournament.overall),
        "configurations": [
            _serialize_configuration(store, seed, aggregator, leaderboards)
            for aggregator, leaderboards in zip(aggregators, tournament.configurations, strict=True)
        ],
    }


def _serialize_configuration(
    store: Store, seed: str, aggregator: ResultAggregator, leaderboards: list[Leaderboard]
) -> dict[str, Any]:
    configuration = aggregator.configuration
    tables = _serialize_leaderboards(aggregator.game, aggregator.list_ranked_roles(), leaderboards)
    for table in tables:
        table["pair_matrix"] = _compute_pair_matrix(aggregator, table["role"], table["metric"])
        if table["metric"] == "score":
            table["pair_records"] = count_pair_records(store, seed, aggregator, table["role"])
        box_plots = _compute_box_plots(aggregator, table["role"], table["metric"])
        for row in table["rows"]:
            row["box_plot"] = box_plots[row["group"]]
    return {
        "name": configuration.name,
        "axes": [(name, format_param_value(value)) for name, value in configuration.axes.items()],
        "deal_count": aggregator.deal_count,
        "repeats": configuration.repeats,
        "leaderboards": tables,
        "game_charts": list(build_game_charts(store, seed, aggregator)),
    }


def _serialize_leaderboards(
    game: Game[Any], roles: list[str], leaderboards: list[Leaderboard]
) -> list[dict[str, Any]]:
    """Serialize the non-empty leaderboards of `roles`, without the private `Absence.detail`."""
    return [
        {
            "role": leaderboard.role,
            "metric": leaderboard.metric,
            "rows": [_serialize_standing(standing) for standing in leaderboard.rows],
            "absences": [(absence.group, absence.summary) for absence in leaderboard.absences],
            "note": leaderboard.get_common_note(),
            "is_lower_better": is_lower_better(game, leaderboard.role, leaderboard.metric),
        }
        for leaderboard in leaderboards
        if leaderboard.role in roles and leaderboard.rows
    ]


def _serialize_standing(standing: Standing) -> dict[str, Any]:
    fields = msgspec.structs.asdict(standing)
    del fields["tournament"], fields["configuration"], fields["role"], fields["metric"]
    return fields


def _compute_box_plots(
    aggregator: ResultAggregator, role: str, metric: str
) -> dict[str, list[float]]:
    """Return each group's minimum, quartiles and maximum over the deals."""
    deal_values = aggregator.get_deal_values(role, metric)
    quantiles = np.quantile(deal_values, [0, 0.25, 0.5, 0.75, 1], axis=0)
    return dict(zip(aggregator.list_groups(role), round_for_display(quantiles.T), strict=True))


def _compute_pair_matrix(
    aggregator: ResultAggregator, role: str, metric: str
) -> dict[str, Any] | None:
    """Return each group's mean in games with each other group, or None if opponents never vary."""
    means = aggregator.compute_pair_means(role, metric)
    rows, columns = aggregator.list_groups(role), sorted({other for _, other in means})
    if len(columns) < 2 or len(aggregator.configuration.lineups) < 2:
        return None
    cells = [[means.get((row, column), np.nan) for column in columns] for row in rows]
    return {"columns": columns, "rows": list(zip(rows, round_for_display(cells), strict=True))}

"""Paginated provisional standings, with one leaderboard per configuration and role."""

import math
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from engines.api import Role
from orchestrator.dashboard.segments import (
    COLUMN_GAP,
    Line,
    join_columns,
    measure_max_width,
    render_cell,
    render_heading,
)
from orchestrator.formatting import format_number
from orchestrator.model.params import format_param_value
from orchestrator.model.schedule import StopReason
from orchestrator.model.standing import Standing
from orchestrator.ranking.standing_rows import OVERALL
from orchestrator.ranking.standings import ResultAggregator, group_by_tournament
from orchestrator.reporting.leaderboard import build_leaderboards

# The range of the minimum column width, which depends on the longest title.
_SHORT_TITLE_WIDTH, _LONG_TITLE_WIDTH = 38, 76
_MIN_PLOT_WIDTH = 5


class _LiveLeaderboard:
    """The score standings of one role. With several aggregators, the overall standings."""

    def __init__(
        self,
        aggregators: Sequence[ResultAggregator],
        role: str,
        name: str,
        get_public_name: Callable[[str], str],
    ) -> None:
        self._get_public_name = get_public_name
        self._aggregators = aggregators
        self._role = role
        self._standings: list[Standing] = []
        self._cached_deal_count: int | None = None
        self._group_count = len(aggregators[0].list_groups(role))
        self.title = _format_title(aggregators[0], aggregators[0].game.get_role(role), name)

    def count_rows(self) -> int:
        """Return the number of groups, or 1 for the notice that no deal is complete."""
        return self._group_count if any(each.deal_count for each in self._aggregators) else 1

    def render_rows(self, start_index: int, row_count: int, width: int) -> list[Line]:
        """Render a heading, `row_count` rows from `start_index`, and a blank line."""
        deal_counts = [aggregator.deal_count for aggregator in self._aggregators]
        if self._cached_deal_count != sum(deal_counts):
            self._standings = [
                replace(row, group=self._get_public_name(row.group))
                for row in self._compute_standings()
            ]
            self._cached_deal_count = sum(deal_counts)
        deal_count = min(filter(None, deal_counts), default=0)
        subtitle = f"{deal_count} deal{'s' * (deal_count != 1)}"
        if all(a.configuration.stop_reason == StopReason.SETTLED for a in self._aggregators):
            subtitle = f"settled, {subtitle}"
        lines = [render_heading(self.title, subtitle, width)]
        lines += [
            _render_standing(standing, self._standings, width)
            for standing in self._standings[start_index : start_index + row_count]
        ]
        if not self._standings:
            lines.append([render_cell("waiting for a complete deal", "dim")])
        return lines + [[]] * (row_count + 2 - len(lines))

    def _compute_standings(self) -> list[Standing]:
        aggregators = self._aggregators
        leaderboards = build_leaderboards(
            aggregators[0].game, aggregators, overall=len(aggregators) > 1
        )
        return next(
            leaderboard.rows
            for leaderboard in leaderboards
            if (leaderboard.role, leaderboard.metric) == (self._role, "score")
        )


class _RowRange(Struct):
    """The rows of a leaderboard that one column shows."""

    leaderboard: _LiveLeaderboard
    start_index: int
    row_count: int


class LeaderboardPanel:
    """Lays out all leaderboards in columns and pages. Each tournament's final one comes first.

    The other leaderboards are truncated to one column.
    """

    def __init__(
        self, aggregators: list[ResultAggregator], get_public_name: Callable[[str], str]
    ) -> None:
        final, per_configuration = [], []
        for siblings in group_by_tournament(aggregators).values():
            if len(siblings) == 1:
                final += _create_leaderboards(siblings, "", get_public_name)
                continue
            final += _create_leaderboards(siblings, OVERALL, get_public_name)
            for aggregator in siblings:
                name = _format_distinct_axes(aggregator, siblings)
                per_configuration += _create_leaderboards([aggregator], name, get_public_name)
        self._leaderboards, self._final_count = final + per_configuration, len(final)
        title_width = measure_max_width(leaderboard.title for leaderboard in self._leaderboards)
        has_auto = any(aggregator.configuration.is_auto for aggregator in aggregators)
        heading_width = title_width + len(" 100 deals ") + has_auto * len("settled, ")
        self._min_column_width = max(_SHORT_TITLE_WIDTH, min(heading_width, _LONG_TITLE_WIDTH))

    def render_page(self, page_counter: int, width: int, height: int) -> tuple[list[Line], str]:
        """Return the lines and the label of page `page_counter`, modulo the page count."""
        max_columns = (width + COLUMN_GAP) // (self._min_column_width + COLUMN_GAP)
        columns_per_page = max(1, min(max_columns, len(self._leaderboards) * 2))
        column_width = (width - COLUMN_GAP * (columns_per_page - 1)) // columns_per_page
        columns = self._split_into_columns(height)
        page_count = max(1, math.ceil(len(columns) / columns_per_page))
        page_index = page_counter % page_count
        rendered_columns = [
            _render_column(column, column_width)
            for column in columns[page_index * columns_per_page :][:columns_per_page]
        ]
        label = f"page {page_index + 1} of {page_count}" if page_count > 1 else ""
        return join_columns(rendered_columns, column_width, height), label

    def _split_into_columns(self, height: int) -> list[list[_RowRange]]:
        columns: list[list[_RowRange]] = []
        remaining_height, max_rows = 0, max(1, height - 1)
        for index, leaderboard in enumerate(self._leaderboards):
            total_row_count = leaderboard.count_rows()
            if index >= self._final_count:
                total_row_count = min(total_row_count, max_rows)
            for start_index in range(0, total_row_count, max_rows):
                row_count = min(max_rows, total_row_count - start_index)
                if row_count + 1 > remaining_height:
                    columns.append([])
                    remaining_height = height
                columns[-1].append(_RowRange(leaderboard, start_index, row_count))
                remaining_height -= row_count + 2
        return columns


def _create_leaderboards(
    aggregators: Sequence[ResultAggregator], name: str, get_public_name: Callable[[str], str]
) -> list[_LiveLeaderboard]:
    roles = aggregators[0].list_ranked_roles()
    return [_LiveLeaderboard(aggregators, role, name, get_public_name) for role in roles]


def _format_distinct_axes(aggregator: ResultAggregator, siblings: list[ResultAggregator]) -> str:
    """Format only the axes whose values vary among the configurations of one tournament."""
    return " ".join(
        f"{key}={format_param_value(value)}"
        for key, value in aggregator.configuration.axes.items()
        if any(sibling.configuration.axes.get(key) != value for sibling in siblings)
    )


def _format_title(aggregator: ResultAggregator, role: Role, name: str) -> str:
    role_suffix = f" {role.name}" if aggregator.game.has_multiple_roles else ""
    direction_suffix = ", low wins" if role.lower_is_better else ""
    name_suffix = f": {name}" if name else ""
    return f"{aggregator.configuration.tournament}{role_suffix}{name_suffix}{direction_suffix}"


def _render_column(row_ranges: list[_RowRange], width: int) -> list[Line]:
    return [
        line
        for rows in row_ranges
        for line in rows.leaderboard.render_rows(rows.start_index, rows.row_count, width)
    ]


def _render_standing(standing: Standing, standings: list[Standing], width: int) -> Line:
    """Render one row, with the column widths that all of `standings` share."""
    group_width = min(measure_max_width(row.group for row in standings), max(8, width // 3)) + 1
    mean_width = max(len(format_number(row.mean)) for row in standings)
    margin_width = max(len(_format_margin(row)) for row in standings) + 1
    style, rank_style = ("bold", "bold yellow") if standing.rank == 1 else ("none", "dim")
    rank_width = max(2, len(str(len(standings)))) + 1
    plot_width = width - rank_width - group_width - mean_width - margin_width
    return [
        render_cell(f"{standing.rank or '-'} ", rank_style, rank_width, align_right=True),
        render_cell(standing.group, style, group_width),
        render_cell(format_number(standing.mean), style, mean_width, align_right=True),
        render_cell(_format_margin(standing), "dim", margin_width),
        *_render_interval_plot(standing, standings, plot_width),
    ]


def _format_margin(standing: Standing) -> str:
    if standing.ci_high is None:
        return ""
    return f" ±{format_number(standing.ci_high - standing.mean)}"


def _get_interval(standing: Standing) -> tuple[float, float]:
    if standing.ci_low is None or standing.ci_high is None:
        return standing.mean, standing.mean
    return standing.ci_low, standing.ci_high


def _render_interval_plot(standing: Standing, standings: list[Standing], width: int) -> Line:
    """Plot the mean and its confidence interval, on the scale that all of `standings` share."""
    if width < _MIN_PLOT_WIDTH:
        return []
    lower_bounds, upper_bounds = zip(*map(_get_interval, standings), strict=True)
    low, high = min(lower_bounds), max(upper_bounds)
    left, right, middle = (
        round((value - low) / (high - low) * (width - 1)) if high > low else width // 2
        for value in (*_get_interval(standing), standing.mean)
    )
    return [render_cell(f"{' ' * left}{'─' * (middle - left)}●{'─' * (right - middle)}", "cyan")]

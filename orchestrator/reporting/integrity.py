"""Write `integrity.csv`, for staff only: identical submissions, and pairs that gain together."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from more_itertools import map_reduce
from msgspec import Struct

from orchestrator.formatting import format_number
from orchestrator.ranking.standing_rows import is_lower_better
from orchestrator.ranking.standings import ResultAggregator, group_by_tournament
from orchestrator.reporting.csv_export import escape_formula, write_csv
from orchestrator.reporting.pair_anomalies import find_pair_anomalies

INTEGRITY_FILE = "integrity.csv"
# Per run. It is below the documented 5%, because residuals can have heavy tails.
_ALPHA = 0.02


class Finding(Struct, frozen=True):
    """A row of `integrity.csv`."""

    tournament: str
    finding: str
    groups: tuple[str, ...]
    evidence: str


def find_integrity_issues(aggregators: Sequence[ResultAggregator]) -> list[Finding]:
    tables = [(each, role) for each in aggregators for role in each.list_ranked_roles()]
    findings = [
        finding
        for tournament_aggregators in group_by_tournament(aggregators).values()
        for finding in _iter_identical_submissions(tournament_aggregators)
    ]
    for aggregator, role in tables:
        findings += _iter_mutual_gains(aggregator, role, _ALPHA / len(tables))
    return findings


def write_integrity_file(findings: Sequence[Finding], output_directory: Path) -> Path:
    path = output_directory / INTEGRITY_FILE
    rows = ([f.tournament, f.finding, "; ".join(f.groups), f.evidence] for f in findings)
    escaped_rows = (list(map(escape_formula, row)) for row in rows)
    write_csv(path, Finding.__struct_fields__, escaped_rows, is_private=True)
    return path


def _iter_identical_submissions(aggregators: Sequence[ResultAggregator]) -> Iterator[Finding]:
    entrants = {e for each in aggregators for e in each.configuration.entrants.values()}
    groups_by_hash = map_reduce(
        sorted((entrant for entrant in entrants if not entrant.fixed), key=lambda e: e.group),
        lambda entrant: entrant.submission,
        lambda entrant: entrant.group,
        lambda groups: tuple(dict.fromkeys(groups)),
    )
    for content_hash, groups in groups_by_hash.items():
        if len(groups) > 1:
            evidence = f"All their files are equal (submission {content_hash[:12]})."
            tournament = aggregators[0].configuration.tournament
            yield Finding(tournament, "identical submissions", groups, evidence)


def _iter_mutual_gains(aggregator: ResultAggregator, role: str, alpha: float) -> Iterator[Finding]:
    groups, configuration = aggregator.list_groups(role), aggregator.configuration
    indexes = {group: index for index, group in enumerate(groups)}
    means, counts = np.zeros((2, len(groups), len(groups)))
    game_counts = aggregator.count_pair_games(role)
    for (group, other), mean in aggregator.compute_pair_means(role).items():
        if other in indexes:
            means[indexes[group], indexes[other]] = mean
            counts[indexes[group], indexes[other]] = game_counts[group, other]
    sign = -1 if is_lower_better(aggregator.game, role, "score") else 1
    for anomaly in find_pair_anomalies(sign * means, counts, alpha):
        a, b = anomaly.indexes
        if all(configuration.entrants[groups[index]].ranked for index in (a, b)):
            sentences = (
                f"{groups[i]} scores {format_number(means[i, j])} in {counts[i, j]:,.0f} games "
                f"with {groups[j]}, where the fit predicts {format_number(sign * prediction)}"
                for (i, j), prediction in zip([(a, b), (b, a)], anomaly.predictions, strict=True)
            )
            evidence = f"As {role}, at {configuration.name}: {'; '.join(sentences)}."
            yield Finding(configuration.tournament, "mutual gain", (groups[a], groups[b]), evidence)

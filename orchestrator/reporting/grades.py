"""Map overall standings to grades, and explain each grade."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from msgspec import Struct

from orchestrator.config.grading import Grading
from orchestrator.errors import UserError
from orchestrator.formatting import format_grade
from orchestrator.model.standing import Standing
from orchestrator.reporting.leaderboard import Leaderboard, TournamentStandings

_MAX_REASON_LENGTH = 200


class Grade(Struct, frozen=True):
    value: float | None  # None for a group that staff do not rank
    explanation: str


def list_graded_leaderboards(tournament: TournamentStandings) -> list[Leaderboard]:
    """Return the overall score leaderboard of each role that groups play."""
    return [board for board in tournament.overall if board.metric == "score"]


def _compute_rank_grade(
    standing: Standing, ranked_count: int, grading: Grading
) -> tuple[float, str]:
    """Map the midpoint of the rank range linearly: rank 1 to the top, the last to the bottom."""
    assert standing.rank is not None
    best, worst = standing.rank_best or standing.rank, standing.rank_worst or standing.rank
    midpoint, (lowest, highest) = (best + worst) / 2, grading.range
    value = highest - (highest - lowest) * (midpoint - 1) / max(ranked_count - 1, 1)
    basis = f"range {best} to {worst}, midpoint {midpoint:g}" if standing.rank_best else "no range"
    return value, f"rank {standing.rank} of {ranked_count} ({basis})"


def compute_grade(
    group: str,
    tournaments: Sequence[TournamentStandings],
    weights: Mapping[str, float],
    grading: Grading,
) -> Grade:
    """Average the group's roles equally in each tournament, and the tournaments by `weights`."""
    values, value_weights, sentences = [], [], []
    for tournament in tournaments:
        boards = list_graded_leaderboards(tournament)
        if _is_unranked(group, tournament):
            sentences.append(f"{tournament.name}: not ranked, by staff's choice.")
            continue
        for board in boards:
            value, explanation = _compute_role_grade(group, tournament, board, grading)
            values.append(value)
            value_weights.append(weights[tournament.name] / len(boards))
            label = tournament.name + f" as {board.role}" * tournament.game.has_multiple_roles
            if len(tournaments) > 1 or len(boards) > 1:
                label += f" (weight {value_weights[-1]:.3g})"
            sentences.append(f"{label}: {explanation} gives {format_grade(value)}.")
    if not values:
        return Grade(None, " ".join(sentences))
    lowest, highest = map(format_grade, grading.range)
    sentences.append(f"The first rank gives {highest}, and the last {lowest}.")
    if len(values) > 1:
        sentences.append("The grade is the weighted mean.")
    return Grade(round(fmean(values, value_weights), 2), " ".join(sentences))


def _is_unranked(group: str, tournament: TournamentStandings) -> bool:
    entrants = (each.configuration.entrants.get(group) for each in tournament.aggregators)
    absences = (each for each in tournament.participation.absences if each.group == group)
    return any(entrant and not entrant.ranked for entrant in entrants) or any(
        not absence.is_ranked for absence in absences
    )


def _compute_role_grade(
    group: str, tournament: TournamentStandings, board: Leaderboard, grading: Grading
) -> tuple[float, str]:
    standing = next((row for row in board.rows if row.group == group), None)
    if standing is None:
        reasons = (a.format_reason(_MAX_REASON_LENGTH) for a in board.absences if a.group == group)
        return grading.missing, f"no rank ({next(reasons, 'no submission was entered')})"
    if standing.rank is None:
        raise UserError(f"{tournament.name} cannot be graded. {standing.note}")
    ranked_count = sum(row.rank is not None for row in board.rows)
    return _compute_rank_grade(standing, ranked_count, grading)

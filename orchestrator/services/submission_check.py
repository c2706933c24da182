"""Build a submission, and play a short game twice with it in all of its roles."""

from collections.abc import Sequence
from pathlib import Path

from more_itertools import map_reduce
from msgspec import Struct
from msgspec.structs import astuple

from orchestrator.config.course import load_course_policies
from orchestrator.config.overrides import GroupSettings, Override, resolve_settings
from orchestrator.errors import InvalidSubmissionError
from orchestrator.gameplay.referee import BuiltPlayer
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.model.results import GameOutput, SeatLog, SeatResult, aggregate_logs
from orchestrator.services.local_session import LocalSession
from orchestrator.submissions.builder import build_submission
from orchestrator.submissions.detection import describe_entries, list_unused_players
from orchestrator.submissions.discovery import get_group_name
from orchestrator.submissions.submission import load_submission
from sandbox.seat_status import SeatStatus
from sandbox.session.limit_monitor import LimitUsage

# Fills the roles that a submission does not play. It replies `{}`, so it gets the default moves.
_STUB_PLAYER_FILES = {"submission.yaml": b"run: sh -c 'while read -r line; do echo {}; done'"}
STUB_GROUP = ""


class CheckResult(Struct, frozen=True):
    """The result of checking one submission. If it does not build, `build_error` is set."""

    build_error: str | None = None
    language: str | None = None
    roles: list[str] = []
    entry_points: dict[str, str] = {}  # by role
    fault_logs: list[SeatLog] = []
    settings: GroupSettings = GroupSettings()  # from the course's `overrides`
    build_command: str = ""  # empty if the sources are compiled directly
    unused_players: list[str] = []
    peak_usage: dict[str, LimitUsage] = {}  # by role: the maxima over its seats
    is_reproducible: bool | None = None  # None if the first game had a fault

    @property
    def is_valid(self) -> bool:
        """Whether the submission built, and played without a fault or an illegal reply."""
        return self.build_error is None and not self.fault_logs


def check_submission(
    session: LocalSession, group: str, path: Path, overrides: Sequence[Override] = ()
) -> CheckResult:
    """Build the submission at `path`, and play the session's first deal twice with it as `group`.

    `overrides` apply by the group name that `run` derives from `path`.
    """
    settings = resolve_settings(overrides, session.game.name, get_group_name(path))
    try:
        files = load_submission(session.game, path, SubmissionManifest(**settings.manifest))
        build = build_submission(session.pool, session.game, files)
    except InvalidSubmissionError as error:
        return CheckResult(build_error=str(error), settings=settings)
    lineup = build_check_lineup(session, BuiltPlayer(group, build))
    usages: list[tuple[SeatResult, LimitUsage]] = []
    referee = session.create_referee()

    def play_game() -> GameOutput:
        return referee.play_game(session.create_deal(0), lineup, lambda *pair: usages.append(pair))

    output, is_reproducible = play_game(), None
    if not _list_fault_logs(output):
        first_record, output = output.record, play_game()
        is_reproducible = output.record == first_record
    return CheckResult(
        language=build.spec.language,
        roles=list(build.spec.launch),
        entry_points=describe_entries(session.game, files),
        fault_logs=_list_fault_logs(output),
        settings=settings,
        build_command=build.spec.custom_build,
        unused_players=list_unused_players(session.game, files),
        peak_usage=_compute_peak_usage(usages),
        is_reproducible=is_reproducible,
    )


def load_overrides(course_path: Path | None) -> Sequence[Override]:
    """Return the `overrides` of the course file, if there is one."""
    return load_course_policies(course_path).overrides if course_path else ()


def build_check_lineup(session: LocalSession, player: BuiltPlayer) -> list[BuiltPlayer]:
    """Return `player` for each role that it plays, and `STUB_GROUP` for each other role."""
    return [
        player if role.name in player.build.spec.launch else _build_stub_player(session)
        for role in session.game.roles
    ]


def _list_fault_logs(output: GameOutput) -> list[SeatLog]:
    player_seats = [seat for seat in output.seats if seat.group != STUB_GROUP]
    return [log for log in aggregate_logs(player_seats) if log.kind != SeatStatus.OK]


def _compute_peak_usage(usages: list[tuple[SeatResult, LimitUsage]]) -> dict[str, LimitUsage]:
    rows_by_role = map_reduce(
        (pair for pair in usages if pair[0].group != STUB_GROUP),
        lambda pair: pair[0].role,
        lambda pair: astuple(pair[1]),
    )
    return {
        role: LimitUsage(*map(max, zip(*rows, strict=True))) for role, rows in rows_by_role.items()
    }


def _build_stub_player(session: LocalSession) -> BuiltPlayer:
    build = build_submission(session.pool, session.game, _STUB_PLAYER_FILES)
    return BuiltPlayer(STUB_GROUP, build)

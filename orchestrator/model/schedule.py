"""Schedule records. Their encoded field names are stored, and partly hashed into game ids."""

from enum import StrEnum
from typing import Any

from msgspec import Struct, field

from orchestrator.model.participation import Absence, AbsenceReason, Participation
from orchestrator.model.presentation import Presentation
from orchestrator.model.submission_record import SubmissionRecord
from sandbox.limits import Limits

_MIN_POSITION_SAMPLE_SIZE = 12  # in line-ups: estimating from n adds 1 / (n - 1) to the variance


class GameSetup(Struct, frozen=True):
    """The inputs that determine a game's result, except for the deal and the entrants."""

    game: str
    version: int
    rules: str  # a hash of the rules' source
    params: dict[str, Any]  # normalized JSON values; a `File` is its name and text
    limits: Limits
    sandbox: str
    image: str | None
    preload: tuple[str, ...]
    runtime: str  # identifies the players' Python installation or the image


class Entrant(Struct, frozen=True, array_like=True):
    """A group and the submission that it plays with."""

    group: str
    submission: str  # a hash of its content
    roles: tuple[str, ...]
    runtime: str = ""  # the required compilers and packages, with their versions
    fixed: bool = False  # a player that staff provide; it is not ranked
    harness: str = ""  # a hash of the SDK, the adapter and the build command
    ranked: bool = True  # False: the group plays and has standings, but no rank


class ScheduledGame(Struct, frozen=True, array_like=True, gc=False):
    """One game of a configuration."""

    id: str
    key: bytes  # the key of the deal
    repeat: int
    rotation: int
    groups: tuple[str, ...]  # the line-up after rotation; in a game with roles, a group per role


class StopReason(StrEnum):
    """Why a configuration with `repeats: auto` has no more deals."""

    SETTLED = "settled"
    MAX_GAMES = "max_games"
    BUDGET = "budget"


class Configuration(Struct, frozen=True):
    """One point of a tournament's grid.

    If `sampled` is false, every deal plays `lineups`. Otherwise `lineups` is a template, and each
    deal plays it under a different permutation of the groups: see `GameSequence`. If `shuffled` is
    true, each deal plays each of `lineups` in an independent random order.

    With `repeats: auto`, `repeats` is the number of deals that `max_games` allows until the
    configuration stops, and then the number of deals that it played.
    """

    tournament: str
    name: str  # "turns=120 groups_per_game=2"
    axes: dict[str, Any]  # the keys and values in `name`
    setup: GameSetup
    entrants: dict[str, Entrant]
    lineups: list[tuple[str, ...]]
    rotate: bool
    repeats: int
    sampled: bool = False
    shuffled: bool = False  # false if `sampled`, whose permutation also randomizes the order
    paired_positions: tuple[int, ...] = ()  # the two roles that `PairingSampler` pairs, if any
    max_games: int | None = None  # None unless `repeats` is `auto`
    stop_reason: StopReason | None = None
    final_deal_counts: tuple[int, ...] = ()  # `repeats` at each stop so far, the earliest first
    # With one role: the fixed player, once for each team that a line-up leaves free.
    fillers: tuple[str, ...] = ()

    @property
    def is_auto(self) -> bool:
        return self.max_games is not None

    @property
    def can_estimate_positions(self) -> bool:
        """Whether a deal has enough line-ups in random order to show each position's advantage."""
        is_permuted = self.sampled and not self.paired_positions
        return is_permuted and len(self.lineups) >= _MIN_POSITION_SAMPLE_SIZE

    def list_seatings(self) -> list[tuple[int, tuple[str, ...]]]:
        """List the rotation and groups of each game of one deal, before any permutation."""
        return [
            (rotation, lineup[rotation:] + lineup[:rotation])
            for lineup in self.lineups
            for rotation in range(len(lineup) if self.rotate else 1)
        ]

    @property
    def games_per_deal(self) -> int:
        return sum(map(len, self.lineups)) if self.rotate else len(self.lineups)

    @property
    def game_count(self) -> int:
        return self.repeats * self.games_per_deal


class Schedule(Struct, frozen=True):
    """The current schedule of a store."""

    seed: str  # never leaves the store
    configurations: list[Configuration]
    # By game name, for games loaded by path. Relative to the results directory.
    game_directories: dict[str, str] = field(name="folders", default_factory=dict)
    # The error message of each invalid submission, by "GAME/GROUP".
    excluded_submissions: dict[str, str] = field(name="left_out", default_factory=dict)
    seeds: dict[str, str] = {}  # by tournament, where it differs from `seed`
    participation: dict[str, Participation] = {}  # by tournament
    ignored: dict[str, str] = {}  # paths relative to the submissions directory, and the reason
    course_file: str | None = None  # relative to the results directory
    presentation: Presentation = Presentation()
    submission_records: dict[str, dict[str, SubmissionRecord]] = {}  # by tournament and group
    has_renamed_groups: bool = False  # true in a group's store with pseudonyms

    def list_groups(self) -> set[str]:
        """Return every entrant, and every group that is absent or excluded."""
        return {
            *(group for configuration in self.configurations for group in configuration.entrants),
            *(each.group for entry in self.participation.values() for each in entry.absences),
            *(name.partition("/")[2] for name in self.excluded_submissions),
        }

    def get_seed(self, tournament: str) -> str:
        return self.seeds.get(tournament, self.seed)

    def get_participation(self) -> dict[str, Participation]:
        """Return an entry per tournament. For tourney 0.1.0, infer it from the key "left_out"."""
        inferred = {}
        for tournament, configuration in {c.tournament: c for c in self.configurations}.items():
            game = configuration.setup.game
            errors = {
                name.removeprefix(f"{game}/"): text
                for name, text in self.excluded_submissions.items()
            }
            absences = [
                Absence(group, AbsenceReason.INVALID, error_message)
                for group, error_message in errors.items()
                if f"{game}/{group}" in self.excluded_submissions
                and group not in configuration.entrants
            ]
            inferred[tournament] = Participation(game, absences)
        return inferred | self.participation

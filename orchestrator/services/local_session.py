"""Play games in this process, without Ray or a store. Shared by `play`, `check` and `compare`."""

import contextlib
import secrets
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from engines import catalog
from engines.api import Deal, Game
from orchestrator.config.course import load_course_settings
from orchestrator.config.param_parser import parse_limit_pairs, parse_param_pairs
from orchestrator.errors import InvalidSubmissionError, UserError
from orchestrator.gameplay.referee import BuiltPlayer, LineObserver, Referee
from orchestrator.model.game_ids import DealSequence
from orchestrator.model.schedule import GameSetup
from orchestrator.scaffolding.example_course import find_example_submissions
from orchestrator.services.sandbox_selection import list_hidden_paths, select_sandbox, try_docker
from orchestrator.submissions.builder import DEFAULT_PRELOAD, Build, build_submission
from orchestrator.submissions.discovery import get_group_name
from orchestrator.submissions.submission import load_submission
from sandbox.backends.names import BackendName
from sandbox.errors import SandboxError
from sandbox.instances.pool import InstancePool
from sandbox.limits import Limits

_BUILD_THREAD_COUNT = 4

T = TypeVar("T")


class LocalOptions(Struct, frozen=True):
    """Settings of a local session. `params` and `limits` are unparsed KEY=VALUE pairs."""

    params: Sequence[str] = ()
    limits: Sequence[str] = ()
    no_limits: bool = False
    course: Path | None = None  # a tournaments.yaml that supplies limits, image and preload
    sandbox: str | None = None
    seed: str | None = None
    defers_trial: bool = False  # set by `call_with_deferred_trial`


class _DockerTrialError(SandboxError):
    """The daemon that `auto` selected without a trial cannot start an instance."""


class LocalSession(Struct, frozen=True):
    """One game, setup and seed, with a pool of sandbox instances to play in."""

    game: Game[Any]
    setup: GameSetup
    seed: str
    pool: InstancePool
    sandbox_description: str

    def create_deal(self, repeat: int) -> Deal:
        """Return the deal with index `repeat` of this session's seed."""
        return Deal(DealSequence(self.seed, "play", self.setup.params).derive_key(repeat))

    def create_referee(self, line_observer: LineObserver | None = None) -> Referee:
        """Pin the pool to one core, and return a referee that plays in it."""
        self.pool.pin_to_core()
        return Referee(self.pool, self.game, self.setup, line_observer)

    def resolve_player_path(self, reference: str) -> Path:
        """Resolve `reference`, which is a path or the name of an example submission."""
        if (path := Path(reference).expanduser()).exists():
            return path.resolve() if path.name in ("", "..") else path
        examples = find_example_submissions(self.game.name, self.game.directory)
        examples = examples or find_example_submissions(self.game.name)
        if reference in examples:
            return examples[reference]
        suffix = f", nor an example player ({', '.join(examples)})" if examples else ""
        raise UserError(f"{reference} is not a file or directory{suffix}")

    def build_player(self, path: Path) -> Build:
        """Load and build the submission at `path`."""
        return build_submission(self.pool, self.game, load_submission(self.game, path))

    def build_players(self, references: Sequence[str]) -> list[BuiltPlayer]:
        """Build one player per reference. Distinct paths get distinct group names."""
        paths = [self.resolve_player_path(reference) for reference in references]
        group_names: dict[Path, str] = {}
        for path in dict.fromkeys(paths):
            name = get_group_name(path)
            group_names[path] = str(path) if name in group_names.values() else name

        def build_named_player(path: Path) -> BuiltPlayer:
            try:
                return BuiltPlayer(group_names[path], self.build_player(path))
            except InvalidSubmissionError as error:
                raise UserError(f"{path}: {error}") from None

        with ThreadPool(_BUILD_THREAD_COUNT) as thread_pool:
            players = thread_pool.map(build_named_player, group_names, chunksize=1)
        players_by_path = dict(zip(group_names, players, strict=True))
        return [players_by_path[path] for path in paths]


@contextlib.contextmanager
def open_local_session(
    game_reference: str, options: LocalOptions, brief: bool = False
) -> Iterator[LocalSession]:
    """Load the game and select a sandbox. With `brief`, params default to `Game.brief`."""
    game = catalog.load(game_reference)
    params = parse_param_pairs(game, options.params, game.brief if brief else {})
    backend_name = options.sandbox or BackendName.AUTO
    course = load_course_settings(options.course, game) if options.course else None
    limits, preload = (course.limits, course.preload) if course else (Limits(), DEFAULT_PRELOAD)
    supports_image = backend_name in (BackendName.AUTO, BackendName.DOCKER)
    image = course.image if course and supports_image else None
    limits = parse_limit_pairs(
        options.limits, Limits(0, 0, 0, 0, 0) if options.no_limits else limits
    )
    # No result is stored, so namespaces are optional.
    selection = select_sandbox(
        backend_name, image, list_hidden_paths([game], course), lambda: True, options.defers_trial
    )
    backend = selection.backend
    setup = GameSetup(
        game.name,
        game.version,
        catalog.compute_rules_hash(game),
        params,
        limits,
        backend.name,
        image,
        preload,
        backend.identity,
    )
    seed = options.seed or str(secrets.randbelow(10**9))
    try:
        with InstancePool(backend) as pool:
            yield LocalSession(game, setup, seed, pool, selection.description)
    except SandboxError as error:
        if selection.is_trial_pending and try_docker(backend):
            raise _DockerTrialError(str(error)) from None
        raise


def call_with_deferred_trial(function: Callable[[LocalOptions], T], options: LocalOptions) -> T:
    """Call `function`, which opens a session, so that its first instance is `auto`'s trial.

    That saves a container start. If Docker fails, the call is repeated, and `auto` falls back.
    """
    try:
        return function(replace(options, defers_trial=True))
    except _DockerTrialError:
        return function(options)

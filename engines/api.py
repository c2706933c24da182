"""The game API: the declaration of a game, and the types that its rules use.

A game's rules are a generator with no I/O. It yields one `Step` at a time, is sent the seats'
replies, and returns an `Outcome`. The same generator plays live, verifies a record, feeds a replay
and runs in a unit test.
"""

import random
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

PROTOCOL = 1


class Request(Struct, tag_field="type", tag=str.lower):
    """A message to a seat. Its `type` field is the class name in lowercase."""


class Reply(Struct, frozen=True, omit_defaults=True):
    """A message from a seat. Equal replies may be one shared object: never mutate one."""


class Start(Request, kw_only=True, tag="start"):
    """The first request. A game adds its fields in a subclass; the referee fills these."""

    protocol: int = PROTOCOL
    game: str = ""
    role: str = ""
    id: int = 0
    seed: int = 0
    params: dict[str, Any] = {}
    limits: dict[str, float] = {}


class End(Request, tag="end"):
    """The last request. It takes no reply."""


class File(Struct, frozen=True):
    """The type of a param that names an instance file. Players are never sent such a param."""

    name: str
    text: str


class Illegal(Exception):  # noqa: N818 (released name)
    """Raised by a `check` for an illegal reply. The message describes what was expected."""


class NoMove(Struct, frozen=True):
    """Replaces a malformed or illegal reply, or the reply of a seat that is `out` (faulted)."""

    out: bool = False
    fields: tuple[str, ...] = ()  # the reply type's fields that the illegal reply contained


class Forfeit(Exception):  # noqa: N818 (the domain term)
    """Raised by `Question.require` for the `seats` that are out or replied illegally."""

    def __init__(self, seats: Sequence[int]) -> None:
        super().__init__(f"seats {list(seats)} forfeit: catch `Forfeit` and return an Outcome")
        self.seats = tuple(seats)

    def assign_scores(self, scores: Sequence[float], worst: float) -> list[float]:
        """Return `scores`, by seat, with `worst` for each seat that forfeits."""
        return [worst if seat in self.seats else score for seat, score in enumerate(scores)]


ILLEGAL = NoMove()
OUT = NoMove(out=True)

Q = TypeVar("Q", bound=Request)
R = TypeVar("R", bound=Reply)
P = TypeVar("P", bound=Struct)
T = TypeVar("T")

# Raises `Illegal`, or accepts the reply. It may return a normalized reply to use instead.
# It must have no side effects: it may be called more than once.
Check = Callable[[int, R], R | None]


class Step(Struct):
    """Requests, by seat, that are answered simultaneously. No seat sees another's reply."""

    requests: Mapping[int, Request]
    reply: type[Reply]
    check: Check[Any] | None = None


Asking = Generator[Step, dict[int, Any], T]


class Question(Struct, Generic[Q, R], frozen=True):
    """A request type and its reply type."""

    request: type[Q]
    reply: type[R]

    def ask(
        self, requests: Mapping[int, Q], *, default: R, check: Check[R] | None = None
    ) -> Asking[dict[int, R]]:
        """Send `requests` in one step, and return the replies with `default` for each `NoMove`."""
        replies = yield Step(requests, self.reply, check)
        return {seat: default if type(r) is NoMove else r for seat, r in replies.items()}

    def require(
        self, requests: Mapping[int, Q], check: Check[R] | None = None
    ) -> Asking[dict[int, R]]:
        """Send `requests` in one step, and return the replies. Raise `Forfeit` on a `NoMove`."""
        replies = yield Step(requests, self.reply, check)
        if seats := [seat for seat, reply in replies.items() if type(reply) is NoMove]:
            raise Forfeit(seats)
        return replies

    def hear(
        self, requests: Mapping[int, Q], check: Check[R] | None = None
    ) -> Asking[dict[int, R | NoMove]]:
        """Send `requests` in one step, and return a reply or a `NoMove` for each seat."""
        return (yield Step(requests, self.reply, check))


def begin(starts: Sequence[Start]) -> Asking[None]:
    """Send each seat its `start`. The rules must call this first, and only once."""
    yield Step(dict(enumerate(starts)), Reply)


class Outcome(Struct, frozen=True):
    """The return value of the rules. Each sequence has one entry per seat."""

    scores: Sequence[float]
    ends: Sequence[End] = ()  # default: an empty `end` for every seat
    seat_metrics: Mapping[str, Sequence[float]] = {}
    metrics: Mapping[str, float] = {}
    curves: Mapping[str, Mapping[int, Sequence[float]]] = {}  # by `Curve.name`, then by seat


Play = Asking[Outcome]


class Deal(Struct, frozen=True):
    """The source of all randomness in one game."""

    key: bytes

    def secret(self, name: str) -> int:
        """Derive a 256-bit number that reveals neither `key` nor the secret of another `name`."""
        import hmac  # lazy, so that seats do not load OpenSSL

        return int.from_bytes(hmac.digest(self.key, name.encode(), "sha256"))

    def stream(self, name: str) -> random.Random:
        """Create a random number generator that is independent for each `name`."""
        return random.Random(self.secret(f"stream {name}"))


class Role(Struct, frozen=True):
    """A seat type. Each role is ranked separately."""

    name: str
    questions: Sequence[Question[Any, Any]]
    start: type[Start] = Start
    end: type[End] = End
    lower_is_better: bool = False
    sdk: str = "Player"  # the class that a Python player of this role extends


class Metric(Struct, frozen=True):
    """A ranked value in addition to `score`: a key of an outcome's `metrics` or `seat_metrics`."""

    name: str
    about: str
    lower_is_better: bool = False


class Curve(Struct, frozen=True):
    """A report chart with a line per group: the mean of an outcome's `curves[name]`."""

    name: str
    title: str
    x: str
    y: str


class Scatter(Struct, frozen=True):
    """A report chart with a point per group, computed from its mean `score` and metrics."""

    title: str
    x: str
    y: str
    point: Callable[[Mapping[str, float]], tuple[float, float]]


class Adapter(Struct, frozen=True):
    """Runs players that were written for another simulator's API."""

    language: str  # "python" or "java"
    role: str
    marker: str  # Python: a method that the class defines. Java: the class that it extends.
    host: str  # Python: "module:class" under `player`. Java: the main class in `player/classroom`.


class Library(Struct, frozen=True):
    """The origin of a game that is loaded as `LIBRARY:NAME`."""

    name: str  # "openspiel" or "pettingzoo"
    game_id: str  # the library's own name for the game
    version: str  # the distributions that implement the rules, with their versions


class Game(Struct, Generic[P], frozen=True, kw_only=True):
    """A game's declaration: `GAME` in its directory's `__init__.py`."""

    title: str
    version: int  # increment whenever the same moves could score differently
    params: type[P]
    roles: Sequence[Role]
    seats: Callable[[P], Sequence[str]]  # each seat's role
    play: Callable[[P, Deal], Play]
    # The consequence of a `NoMove`: a default move, or the worst score for that seat.
    on_no_move: Literal["default", "forfeit"] | None = None
    metrics: Sequence[Metric] = ()
    teams: Callable[[P], Sequence[Sequence[int]]] | None = None  # seats that one group fills
    shuffle_seats: bool = False  # assign seats to groups randomly instead of round-robin
    symmetric_seats: bool = False  # the rules treat all seats alike: line-ups need no random order
    groups_per_game: Callable[[P, int], Sequence[int]] | None = None  # given the number of groups
    brief: Mapping[str, Any] = {}  # params of a short game, for `check` and the conformance suite
    charts: Sequence[Curve | Scatter] = ()
    adapters: Sequence[Adapter] = ()
    # The `play` function of earlier versions, used only to verify and replay their stored games.
    earlier_versions: Mapping[int, Callable[[P, Deal], Play]] = {}
    # Built-in games only: increment if the SDK classes or adapters could make different moves.
    sdk_version: int = 1
    # Set by `engines.catalog.load`, not by the game's author.
    name: str = ""
    directory: Path = Path()
    library: Library | None = None

    @property
    def has_multiple_roles(self) -> bool:
        """Whether groups fill one role each, instead of sharing the seats of a single role."""
        return len(self.roles) > 1

    def get_role(self, name: str) -> Role:
        return next(role for role in self.roles if role.name == name)

    def select_version(self, version: int) -> "Game[P] | None":
        """Return this game with the rules of `version`, or None if they are not available."""
        if version == self.version:
            return self
        play = self.earlier_versions.get(version)
        return replace(self, version=version, play=play) if play else None

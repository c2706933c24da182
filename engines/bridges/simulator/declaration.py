"""The glue's description of a simulator, and the division of the simulator's files."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from msgspec import Struct

from engines.simulator_tree import read_simulator_tree


class GlueError(Exception):
    """An error in the glue or the simulator. It fails the game, and is attributed to no seat."""


class Simulator(Struct, frozen=True, kw_only=True):
    """How to run a simulator. A class is named as "module:Class", a field as "module:Class.field".

    docs/simulators.md describes each field.
    """

    run: Callable[[Any, list[Any], int], Any]  # (params, players, seed) -> scores or an Outcome
    seat_count: int | Callable[[Any], int]
    worst_score: float | Callable[[Any], float]
    lower_is_better: bool = False
    unfinished_score: float | Callable[[Any], float] | None = None

    base_class: str = ""
    methods: Sequence[str] = ()  # in addition to the public methods of `base_class`
    functions: Sequence[str] = ()  # for players that are modules
    separate_modules: bool = False  # load the player's file once per function
    players_directory: str = "players"
    public: Sequence[str] = ()  # the files that seats get: paths, directories or glob patterns

    returns: Sequence[str] = ()
    hidden: Sequence[str] = ()
    attributes: Sequence[str] = ()
    write_back: Mapping[str, Callable[[Any, Any], bool]] = {}
    rewrite_arguments: Mapping[str, Callable[..., Sequence[Any]]] = {}
    checks: Mapping[str, Callable[..., bool]] = {}
    default_moves: Mapping[str, Callable[..., Any]] = {}
    max_reply_bytes: int = 32_000

    @property
    def glue_directory(self) -> Path:
        package = ".".join(self.run.__module__.split(".")[:2])
        return Path(sys.modules[package].__path__[0])

    def is_public(self, path: str) -> bool:
        """Return whether seats get the file at `path`, which is relative to the tree."""
        return any(self.matches_pattern(path, pattern) for pattern in self.public)

    def matches_pattern(self, path: str, pattern: str) -> bool:
        """Match a member of `public`. In `players_directory`, only an exact path matches."""
        if self.is_in_players_directory(path):
            return path == pattern
        return fnmatchcase(path, pattern) or path.startswith(f"{pattern.rstrip('/')}/")

    def is_in_players_directory(self, path: str) -> bool:
        return path.startswith(f"{self.players_directory}/")

    def read_trusted_files(self) -> dict[str, bytes]:
        """Read the simulator's files, by relative path, without those of players."""
        return {
            path: content
            for path, content in read_simulator_tree(self.glue_directory).items()
            if self.is_public(path) or not self.is_in_players_directory(path)
        }

    def read_public_files(self) -> dict[str, bytes]:
        return {p: content for p, content in self.read_trusted_files().items() if self.is_public(p)}


def is_permutation(old_items: Iterable[Any], new_items: Any) -> bool:
    """Return whether `new_items` is a list of the same items: a check for `write_back`."""
    if type(new_items) is not list:
        return False
    old_items = list(old_items)
    if Counter(map(id, old_items)) == Counter(map(id, new_items)):
        return True
    try:
        for item in new_items:
            old_items.remove(item)
    except (ValueError, AttributeError, TypeError):  # `__eq__` may assume the other item's type
        return False
    return not old_items

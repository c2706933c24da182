"""Detects whether the simulator has changed a value since it was sent to a seat."""

from collections.abc import Collection, Sequence
from itertools import chain
from operator import is_
from typing import Any


class SentValue:
    """A list, set, dict or object that a seat knows by `id`."""

    __slots__ = (
        "call_index",
        "children",
        "dependencies",
        "hidden_fields",
        "id",
        "is_immutable",
        "send_count",
        "value",
    )

    def __init__(self, value_id: int, value: Any, hidden_fields: Collection[str]) -> None:
        self.hidden_fields = hidden_fields  # a change to one must not be observable
        self.id, self.value, self.is_immutable = value_id, value, False
        self.call_index = -1  # of the last call that sent its content
        self.send_count = 0
        self.children: list[Any] = []  # as last sent
        self.dependencies: Sequence[SentValue | None] = ()

    def record_state(self, dependencies: Sequence["SentValue | None"], is_frozen: bool) -> None:
        """`dependencies` are the mutable values that it holds, with None for an untracked one."""
        self.dependencies = dependencies
        self.send_count += 1
        self.is_immutable = is_frozen and not dependencies
        if not self.is_immutable:
            self.children = self.list_children()

    def list_children(self) -> list[Any]:
        value = self.value
        if isinstance(value, list | set):
            return list(value)
        fields = value if type(value) is dict else get_fields(value)
        if hidden := self.hidden_fields:
            fields = {name: item for name, item in fields.items() if name not in hidden}
        return [*fields, *fields.values()]


class _Snapshot:
    """Values that have never changed, with all their dependencies. They are compared in one pass.

    A deck of card objects, for example, would otherwise take a Python loop at every call.
    """

    def __init__(self) -> None:
        self.entries: set[SentValue | None] = set()
        self._objects: list[Any] = []
        self._object_fields: list[dict[str, Any]] = []
        self._views: list[Collection[Any]] = []  # live
        self._lengths: list[int] = []
        self._items: list[Any] = []

    def add_if_constant(self, entry: SentValue) -> None:
        """`entry` must have been found unchanged."""
        value = entry.value
        if entry.send_count > 1 or not self.entries.issuperset(entry.dependencies):
            return
        if not isinstance(value, list | set | dict):
            if entry.hidden_fields or hasattr(type(value), "__slots__"):
                return
            self._objects.append(value)
            self._object_fields.append(value := vars(value))
        views = [value, value.values()] if isinstance(value, dict) else [value]
        self.entries.add(entry)
        self._views += views
        self._lengths += map(len, views)
        self._items += chain.from_iterable(views)

    def is_unchanged(self) -> bool:
        return (
            list(map(len, self._views)) == self._lengths
            and all(map(is_, chain.from_iterable(self._views), self._items))
            and all(map(is_, map(vars, self._objects), self._object_fields))
        )


class ChangeDetector:
    """Compares the values of one seat with their state when sent."""

    def __init__(self) -> None:
        self._snapshot = _Snapshot()
        self._is_snapshot_checked = False
        self._verified: set[SentValue | None] = set()  # in this call, with their dependencies

    def begin_call(self, has_released_values: bool) -> None:
        if has_released_values:
            self._snapshot = _Snapshot()
        self._is_snapshot_checked, self._verified = False, set()

    def are_unchanged(self, entries: Sequence[SentValue | None]) -> bool:
        """Return whether `entries` and all their dependencies are as they were sent."""
        if not self._is_snapshot_checked:
            self._is_snapshot_checked = True
            if not self._snapshot.is_unchanged():
                self._snapshot = _Snapshot()
        constant_entries, pending = self._snapshot.entries, list(entries)
        compared: dict[SentValue, None] = {}
        for entry in pending:
            if entry in constant_entries or entry in self._verified or entry in compared:
                continue
            if entry is None:
                return False
            old, new = entry.children, entry.list_children()
            if len(old) != len(new) or not _have_same_items(old, new):
                return False
            compared[entry] = None
            pending += entry.dependencies
        self._verified.update(compared)
        for entry in reversed(compared):
            self._snapshot.add_if_constant(entry)
        return True

    def count_unchanged_items(self, entry: SentValue) -> int:
        """Return the previous length of a list that has only been appended to, or else 0."""
        is_appended = (
            0 < len(entry.children) < len(entry.value)
            and _have_same_items(entry.children, entry.value)
            and self.are_unchanged(entry.dependencies)
        )
        return len(entry.children) if is_appended else 0


def get_fields(value: Any) -> dict[str, Any]:
    """Return the attributes of `value`, including its slots."""
    state: Any = object.__getstate__(value)
    return {**(state[0] or {}), **state[1]} if type(state) is tuple else state or {}


def _have_same_items(old: Sequence[Any], new: Sequence[Any]) -> bool:
    """Compare up to the length of the shorter sequence."""
    return all(map(is_, old, new)) or all(map(_is_same, old, new))


def _is_same(old: Any, new: Any) -> bool:
    """Compare plain values by content: their identity may differ when a record is replayed."""
    if type(old) is not type(new):
        return False
    if type(old) is tuple:
        return len(old) == len(new) and _have_same_items(old, new)
    return old is new or (type(old) in (int, float, str) and old == new)

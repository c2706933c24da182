"""Sets from a seat. They iterate in its order, which this process's hash seed cannot change."""

from collections.abc import Iterator, Sequence
from typing import Any


class OrderedSet(set[Any]):
    def __init__(self, items: Sequence[Any] = ()) -> None:
        self._indexes = {item: index for index, item in enumerate(items)}
        super().__init__(self._indexes)

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=lambda item: self._indexes.get(item, -1)))

    def __repr__(self) -> str:
        return repr(set(self))


class OrderedFrozenSet(frozenset[Any]):
    def __init__(self, items: Sequence[Any] = ()) -> None:
        self._items = list(dict.fromkeys(items))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __repr__(self) -> str:
        return repr(frozenset(self._items))

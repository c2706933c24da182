"""In-process replacements for the semaphores and the manager of `multiprocessing`."""

import queue
import threading
import weakref
from types import SimpleNamespace
from typing import Any, Self

_RECURSIVE_MUTEX = 0
_shared_objects: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


class ThreadSemLock:
    """Replaces `_multiprocessing.SemLock`, which needs a file in /dev/shm."""

    SEM_VALUE_MAX = (1 << 31) - 1
    handle = 0
    name = None  # a name would start the resource tracker process

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue = kind, maxvalue
        self._value, self._depth, self._owner = value, 0, 0
        self._condition = threading.Condition()

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        with self._condition:
            if self.kind != _RECURSIVE_MUTEX or not self._is_mine():
                if not self._condition.wait_for(self._get_value, timeout if block else 0):
                    return False
                self._value -= 1
            self._depth += 1
            self._owner = threading.get_ident()
            return True

    def release(self) -> None:
        with self._condition:
            if self.kind == _RECURSIVE_MUTEX and not self._is_mine():
                raise AssertionError("attempt to release recursive lock not owned by thread")
            if self._value >= self.maxvalue:
                raise ValueError("semaphore or lock released too many times")
            self._depth -= 1
            if self.kind != _RECURSIVE_MUTEX or not self._depth:
                self._value += 1
                self._condition.notify()

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()

    def _count(self) -> int:
        return self._depth

    def _is_mine(self) -> bool:
        return self._depth > 0 and self._owner == threading.get_ident()

    def _get_value(self) -> int:
        return self._value

    def _is_zero(self) -> bool:
        return not self._value


def _get_shared_object(address: int) -> Any:
    return _shared_objects[address]


class _PickledByReference:
    def __reduce_ex__(self, protocol: object) -> Any:
        _shared_objects[id(self)] = self
        return _get_shared_object, (id(self),)


def _create_shared_type(base: type) -> type:
    return type(base.__name__, (_PickledByReference, base), {})


class _Value(_PickledByReference):
    def __init__(self, typecode: Any, value: Any, lock: bool = True) -> None:
        self.value = value

    def get(self) -> Any:
        return self.value

    def set(self, value: Any) -> None:
        self.value = value


class InlineManager:
    """Replaces `multiprocessing.Manager()`. Pool tasks receive its objects, not copies."""

    dict, list = _create_shared_type(dict), _create_shared_type(list)
    Queue = JoinableQueue = _create_shared_type(queue.Queue)
    Lock = Semaphore = _create_shared_type(threading.Semaphore)
    RLock = Condition = _create_shared_type(threading.Condition)
    BoundedSemaphore = _create_shared_type(threading.BoundedSemaphore)
    Event = _create_shared_type(threading.Event)
    Namespace = _create_shared_type(SimpleNamespace)
    Value = _Value

    def __init__(self, ctx: Any = None) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def shutdown(self, *exception: object) -> None:
        pass

    __exit__ = start = shutdown

"""Process pools that run each task in the calling thread, in submission order.

Arguments and results are pickled, as between processes, so a task cannot modify its caller's
objects.
"""

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, Self

Function = Callable[..., Any]
_future_indexes = itertools.count()


def _run_task(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    task = pickle.loads(pickle.dumps(partial(function, *args, **kwargs)))
    return pickle.loads(pickle.dumps(task()))


class _CompletedTask(Future[Any]):
    """A finished `Future` that also has the methods of `multiprocessing.pool.AsyncResult`."""

    def __init__(self, task: Callable[[], Any]) -> None:
        super().__init__()
        self._index = next(_future_indexes)
        try:
            self.set_result(task())
        except Exception as error:
            self.set_exception(error)

    def __hash__(self) -> int:
        return self._index  # `as_completed` iterates over a set, and addresses vary between runs

    def get(self, timeout: float | None = None) -> Any:
        return self.result()

    def wait(self, timeout: float | None = None) -> None:
        pass

    def ready(self) -> bool:
        return True

    def successful(self) -> bool:
        return self.exception() is None

    def run_callback(self, callback: Function | None, error_callback: Function | None) -> Self:
        if callback and self.successful():
            callback(self.result())
        elif error_callback and not self.successful():
            error_callback(self.exception())
        return self


class InlineExecutor(Executor):
    """Replaces `concurrent.futures.ProcessPoolExecutor`."""

    def __init__(
        self,
        max_workers: int | None = None,
        mp_context: Any = None,
        initializer: Function | None = None,
        initargs: Iterable[Any] = (),
        *,
        max_tasks_per_child: int | None = None,
    ) -> None:
        self._max_workers = max_workers or 1  # commonly read, although it is private
        if initializer:
            initializer(*initargs)

    def submit(self, function: Function, /, *args: Any, **kwargs: Any) -> Future[Any]:
        return _CompletedTask(lambda: _run_task(function, *args, **kwargs))


class InlinePool:
    """Replaces `multiprocessing.Pool`, whose parameter names it keeps."""

    def __init__(
        self,
        processes: int | None = None,
        initializer: Function | None = None,
        initargs: Iterable[Any] = (),
        maxtasksperchild: int | None = None,
        context: Any = None,
    ) -> None:
        self._processes = processes or 1  # commonly read, although it is private
        if initializer:
            initializer(*initargs)

    def __enter__(self) -> Self:
        return self

    def close(self, *exception: object) -> None:
        pass

    __exit__ = join = terminate = close

    def apply(self, func: Function, args: Iterable[Any] = (), kwds: Any = None) -> Any:
        return _run_task(func, *args, **(kwds or {}))

    def imap(self, func: Function, iterable: Iterable[Any], chunksize: int = 1) -> Iterator[Any]:
        return map(partial(_run_task, func), list(iterable))

    imap_unordered = imap

    def map(self, func: Function, iterable: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return list(self.imap(func, iterable))

    def starmap(self, func: Function, iterable: Iterable[Any], chunksize: Any = None) -> list[Any]:
        return [_run_task(func, *args) for args in iterable]

    def apply_async(
        self,
        func: Function,
        args: Iterable[Any] = (),
        kwds: Any = None,
        callback: Function | None = None,
        error_callback: Function | None = None,
    ) -> _CompletedTask:
        task = _CompletedTask(partial(self.apply, func, args, kwds))
        return task.run_callback(callback, error_callback)

    def map_async(
        self,
        func: Function,
        iterable: Iterable[Any],
        chunksize: Any = None,
        callback: Function | None = None,
        error_callback: Function | None = None,
    ) -> _CompletedTask:
        return self.starmap_async(func, zip(iterable), chunksize, callback, error_callback)

    def starmap_async(
        self,
        func: Function,
        iterable: Iterable[Any],
        chunksize: Any = None,
        callback: Function | None = None,
        error_callback: Function | None = None,
    ) -> _CompletedTask:
        task = _CompletedTask(partial(self.starmap, func, iterable))
        return task.run_callback(callback, error_callback)

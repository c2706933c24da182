"""Runs a simulator in a greenlet, which is suspended while a seat answers a call."""

import contextlib
import functools
import traceback
from collections.abc import Callable
from types import CodeType
from typing import Any, NoReturn, ParamSpec, TypeVar

import greenlet

from engines import api
from engines.bridges.simulator.declaration import GlueError
from engines.bridges.simulator.environment import Environment
from engines.simulator_tree import SIMULATOR_TREE

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
# Greenlets that caught `GreenletExit`. Collecting one would resume it outside its environment.
_unfinished_greenlets: list[greenlet.greenlet] = []


class PlayerError(Exception):
    """Raised in the simulator by a call whose seat is out, raised an exception or was illegal."""


def is_player_error(error: BaseException | None) -> bool:
    """Return whether `error` is a `PlayerError`, or was raised while one was being handled."""
    while error and not isinstance(error, PlayerError):
        error = error.__context__
    return error is not None


class Session:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._greenlet: Any = None
        self.source_roots = (
            str(environment.tree.root),
            str(environment.tree.simulator.glue_directory),
        )

    def run_function(self, function: Callable[[], _Result]) -> api.Asking[_Result]:
        """Run `function`, and yield each step that it passes to `exchange_step`."""
        child = self._greenlet = greenlet.greenlet(lambda _: function())
        self._greenlet.session = self
        moves = None
        try:
            while True:
                child.parent = greenlet.getcurrent()
                try:
                    with self.environment:
                        result = child.switch(moves)
                finally:
                    if self.environment.error:
                        raise self.environment.error from None
                if child.dead:
                    return result  # type: ignore[no-any-return]
                moves = yield result
        finally:
            self._stop_greenlet(child)

    def exchange_step(self, step: api.Step) -> Any:
        """Suspend the simulator until the one seat of `step` has replied, and return its move."""
        if greenlet.getcurrent() is not self._greenlet:
            self.fail_game("the simulator called a player from another thread; call it directly")
        (move,) = self._greenlet.parent.switch(step).values()
        return move

    def fail_game(self, message: str) -> NoReturn:
        """End the game with a `GlueError`, without returning control to the simulator."""
        self.environment.error = self.environment.error or GlueError(message)
        if greenlet.getcurrent() is self._greenlet:
            self._greenlet.parent.switch()
        raise self.environment.error

    def check_caught_error(self, error: BaseException) -> None:
        """Fail the game if the simulator has caught an exception that the glue raised.

        Exempt are those of a protocol, such as `KeyError` from `__getitem__`, and instances of the
        simulator's or the glue's own classes: the glue raises both deliberately.
        """
        if not isinstance(error, Exception) or isinstance(error, StopIteration):
            return
        code = self._find_innermost_code(error)
        if code is None or self.is_raised_by_simulator(error) or is_player_error(error):
            return
        is_protocol = code.co_name.endswith("__") and code.co_name not in ("__init__", "__call__")
        package = type(error).__module__.partition(".")[0]
        if not is_protocol and package not in {"engines", *self.environment.tree.top_level_names}:
            self.fail_game(f"the glue raised an exception:\n{self.format_error(error)}")

    def is_raised_by_simulator(self, error: BaseException) -> bool:
        """Return whether the innermost frame of the simulator or the glue is the simulator's."""
        code = self._find_innermost_code(error)
        return code is not None and code.co_filename.startswith(str(self.environment.tree.root))

    def _find_innermost_code(self, error: BaseException) -> CodeType | None:
        codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
        return next(
            (c for c in reversed(codes) if c.co_filename.startswith(self.source_roots)), None
        )

    def format_error(self, error: BaseException) -> str:
        """Format the traceback of `error` with the simulator's original paths."""
        tree = self.environment.tree
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [f for f in report.stack if "/bridges/simulator/" not in f.filename]
        original_root = tree.simulator.glue_directory / SIMULATOR_TREE
        return "".join(report.format()).rstrip().replace(str(tree.root), str(original_root))

    def _stop_greenlet(self, child: greenlet.greenlet) -> None:
        if child:
            with self.environment, contextlib.suppress(Exception):
                child.parent = greenlet.getcurrent()
                child.throw()
        if child:
            _unfinished_greenlets.append(child)


def guard_callback(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Wrap glue that the simulator calls, so that its exceptions fail the game even if caught."""

    @functools.wraps(function)
    def call_function(*args: _Parameters.args, **kwargs: _Parameters.kwargs) -> _Result:
        try:
            return function(*args, **kwargs)
        except PlayerError:
            raise
        except Exception as error:
            current: Any = greenlet.getcurrent()
            if not hasattr(current, "session"):
                raise
            session: Session = current.session
            session.fail_game(f"the glue raised an exception:\n{session.format_error(error)}")

    return call_function

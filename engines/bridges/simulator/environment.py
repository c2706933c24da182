"""The process state in which a simulator runs: its modules, directory and random generators.

The state is installed only while the simulator executes, and each game imports the modules anew.
So two simulators may use the same module names, and no state passes from one game to the next.
"""

import io
import os
import re
import sys
import tempfile
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from engines.api import Deal
from engines.bridges.simulator.declaration import GlueError, Simulator
from engines.bridges.simulator.determinism import GlobalGenerators, create_builtins
from engines.bridges.simulator.exception_handlers import (
    HOOK_NAME,
    compile_with_hook,
    report_exception,
)

_NUMPY_RANDOM_PATTERN = re.compile(rb"\b(?:import|from)\b.*\b(?:numpy|scipy|pandas|sklearn)\b")
_PROCESS_STATE_LOCK = threading.RLock()


class SimulatorTree:
    """A temporary copy of the simulator's files, which it may write to. It has no player."""

    def __init__(self, simulator: Simulator) -> None:
        self.simulator = simulator
        files = simulator.read_trusted_files()
        self._temporary_directory = tempfile.TemporaryDirectory(prefix="tourney-simulator-")
        self.root = Path(self._temporary_directory.name).resolve()
        for path, content in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
        sources = [path for path in files if path.endswith(".py")]
        self.top_level_names = {
            path.partition("/")[0].removesuffix(".py")
            for path in [*sources, simulator.players_directory]
        }
        self.uses_numpy = any(_NUMPY_RANDOM_PATTERN.search(files[path]) for path in sources)
        self.code_by_path: dict[str, CodeType | None] = {}


class _TreeLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, tree: SimulatorTree, builtins: dict[str, Any]) -> None:
        super().__init__(name, path)
        self._tree, self._builtins = tree, builtins

    def get_code(self, fullname: str) -> CodeType | None:
        if self.path not in self._tree.code_by_path:
            source = self.get_data(self.path)
            self._tree.code_by_path[self.path] = compile_with_hook(source, self.path)
        return self._tree.code_by_path[self.path]

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


class _PlaceholderLoader:
    """Creates an empty module in place of a player's, for a simulator that imports them all."""

    def __init__(self, environment: "Environment") -> None:
        self._environment = environment

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        def create_placeholder(name: str) -> type:
            if name.startswith("__"):
                raise AttributeError(name)

            def fail(*_: Any, **__: Any) -> None:
                self._environment.error = GlueError(
                    f"the simulator called {module.__name__}.{name}, but code in "
                    "`players_directory` runs only in seats. Pass it the `players` of `run`"
                )
                raise self._environment.error

            return type(name, (), {"__new__": fail})

        vars(module)["__getattr__"] = create_placeholder


class _DiscardedOutput(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


class Environment:
    """One game's environment: a context manager that can be entered repeatedly."""

    def __init__(self, tree: SimulatorTree, deal: Deal) -> None:
        self.tree = tree
        self.error: GlueError | None = None  # fails the game, even if the simulator catches it
        self._generators = GlobalGenerators(deal, tree.uses_numpy)
        self._builtins = create_builtins(deal)
        self._builtins[HOOK_NAME] = report_exception
        self._module_names: set[str] = set()
        # While the environment is entered, these hold the values of the process instead.
        self._modules: dict[str, ModuleType] = {}
        self._directory = str(tree.root)
        self._stdout: Any = _DiscardedOutput()

    def __enter__(self) -> None:
        _PROCESS_STATE_LOCK.acquire()
        names, conflicts = self.tree.top_level_names, []
        if any(name in sys.modules for name in names):
            conflicts = [name for name in list(sys.modules) if name.partition(".")[0] in names]
        self._swap_state(conflicts)
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)
        self._swap_state([name for name in self._module_names if name in sys.modules])
        _PROCESS_STATE_LOCK.release()

    def _swap_state(self, outgoing_names: list[str]) -> None:
        outgoing_modules = {name: sys.modules.pop(name) for name in outgoing_names}
        sys.modules.update(self._modules)
        self._modules = outgoing_modules
        directory, self._directory = self._directory, os.getcwd()  # noqa: PTH109 (faster)
        os.chdir(directory)
        sys.stdout, self._stdout = self._stdout, sys.stdout
        self._generators.swap_state()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Find a module of the simulator, as a member of `sys.meta_path`."""
        if name.partition(".")[0] not in self.tree.top_level_names:
            return None
        self._module_names.add(name)
        spec = PathFinder.find_spec(name, [str(self.tree.root)] if path is None else path)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _TreeLoader(name, spec.origin, self.tree, self._builtins)
        elif spec and spec.submodule_search_locations:  # a directory without __init__.py
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        elif self.tree.simulator.is_in_players_directory(f"{name.replace('.', '/')}/"):
            loader: Any = _PlaceholderLoader(self)
            return ModuleSpec(name, loader, is_package=True)
        return spec

    def check_public_module(self, name: str) -> None:
        """Raise `GlueError` unless a seat can import the module `name`."""
        if name.partition(".")[0] in ("engines", "__main__"):
            raise GlueError(
                "a player, or a class or function of the glue, cannot be sent to a seat. List "
                "the field that holds it in `hidden`, or replace it in `rewrite_arguments`"
            )
        if name in self._module_names:
            path = os.path.relpath(str(sys.modules[name].__file__), self.tree.root)
            if not self.tree.simulator.is_public(path):
                raise GlueError(f"seats need the module {name}: add {path!r} to `public`")

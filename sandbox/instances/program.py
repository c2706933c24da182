"""The files that are staged into a sandbox instance."""

import contextlib
import marshal
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import MAGIC_NUMBER
from pathlib import Path

from msgspec import Struct


class WorkingDirectory(Struct, frozen=True):
    """Requests a private, writable copy of the files for each seat."""

    path: str = ""  # where the seat starts, relative to the copy
    sources: tuple[str, ...] = ()  # data beside or above these files also appears in `path`
    spellings: tuple[str, ...] = ()  # names to resolve as Windows does: any case, and backslashes


class Program(Struct, frozen=True):
    """The content of a sandbox instance. Only `files` and `imports` are untrusted."""

    files: Mapping[str, bytes]
    support: Mapping[str, bytes] = {}  # trusted Python modules
    preload: Sequence[str] = ()  # trusted modules to import before any fork
    prepare: Sequence[str] = ()  # a trusted "module:function" and its arguments, likewise
    tools: Sequence[str] = ()  # programs that the runtime must have
    imports: Sequence[str] = ()  # "MODULE" or "MODULE:ATTRIBUTE", imported confined before any fork
    working_directory: WorkingDirectory | None = None  # None: the read-only `files`

    @property
    def may_import_packages(self) -> bool:
        """Whether a seat may import installed packages. A script's imports are not listed."""
        is_script = not self.prepare and any(name.endswith(".py") for name in self.files)
        return bool(self.imports) or is_script


@cache
def read_support_files() -> dict[str, bytes]:
    """Return, by path, the only modules of this package that a supervisor can import."""
    package_root = Path(__file__).parents[1]
    paths = [package_root / name for name in ("__init__.py", "limits.py", "control_protocol.py")]
    paths += package_root.glob("supervisor/*.py")
    files = {str(path.relative_to(package_root.parent)): path.read_bytes() for path in paths}
    files["sitecustomize.py"] = files.pop("sandbox/supervisor/sitecustomize.py")
    return files


@cache
def _compile_bytecode(name: str, source: bytes) -> bytes:
    header = (1).to_bytes(12, "little")  # .pyc header: hash-based, not validated
    return MAGIC_NUMBER + header + marshal.dumps(compile(source, name, "exec"))


def add_bytecode(modules: dict[str, bytes]) -> dict[str, bytes]:
    """Return `modules` plus their .pyc files, which reduce startup time and heap size."""
    compiled = {}
    for name, source in modules.items():
        path = Path(name)
        bytecode_path = (
            path.parent / "__pycache__" / f"{path.stem}.{sys.implementation.cache_tag}.pyc"
        )
        with contextlib.suppress(SyntaxError):  # reported when the module is imported
            compiled[str(bytecode_path)] = _compile_bytecode(name, source)
    return modules | compiled


def write_files(directory: Path, files: Mapping[str, bytes]) -> None:
    """Create `directory` with `files`, readable by the seats' uids regardless of the umask."""
    directory.mkdir()
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)
    for path in [directory, *directory.rglob("*")]:
        path.chmod(0o755)

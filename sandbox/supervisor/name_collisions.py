"""Let a submission use the names `engines` and `sandbox`, which a seat has already imported."""

import os
import sys
from typing import Any

from sandbox.supervisor.single_process import import_patched_modules

SUPPORT_DIRECTORY = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def find_colliding_paths(directories: list[str]) -> dict[str, str]:
    """Map each colliding name to the submission's first module or package of that name."""
    return {
        name: path
        for directory in reversed(directories)
        for name in ("engines", "sandbox")
        for path in (f"{directory}/{name}.py", f"{directory}/{name}")
        if (os.path.isfile if path.endswith(".py") else os.path.isdir)(path)
    }


def unload_sandbox_package() -> None:
    import_patched_modules()
    for name in [name for name in sys.modules if name.partition(".")[0] == "sandbox"]:
        if name != "sandbox.supervisor.shared_objects":  # pickle looks it up
            del sys.modules[name]
    # A package without __init__.py ranks below any regular package on the path.
    sys.path[:] = [path for path in sys.path if path != SUPPORT_DIRECTORY]


def merge_engines_package(path: str) -> None:
    """Add the submission's package or module at `path` to the SDK's, which takes priority."""
    package: Any = sys.modules["engines"]
    if os.path.isdir(path):
        package.__path__.append(path)
        path += "/__init__.py"

    def load_attribute(name: str) -> Any:
        """Run `path` at the first use of a name that the SDK does not define."""
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        del package.__getattr__
        with open(path, "rb") as file:
            exec(compile(file.read(), path, "exec"), vars(package))
        return getattr(package, name)

    if os.path.isfile(path):
        package.__getattr__ = load_attribute

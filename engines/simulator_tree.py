"""Reads the copy of an existing simulator that a game's directory contains."""

from pathlib import Path

SIMULATOR_TREE = "simulator-tree"  # in a game's directory; no Python package can have this name


def read_simulator_tree(directory: Path) -> dict[str, bytes]:
    """Read the game's existing simulator, if any, except hidden files and bytecode."""
    root = directory / SIMULATOR_TREE
    paths = {path.relative_to(root): path for path in sorted(root.rglob("*")) if path.is_file()}
    return {
        relative_path.as_posix(): path.read_bytes()
        for relative_path, path in paths.items()
        if not any(part.startswith((".", "__pycache__")) for part in relative_path.parts)
    }

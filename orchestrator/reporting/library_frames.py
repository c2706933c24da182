"""Build the replay frames of a library game: the default ones, with boards drawn as text."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from engines.api import Deal, Step
from engines.bridges.libraries.messages import PettingZooAct
from orchestrator.reporting.default_frames import build_default_frames

_EMPTY_VALUES = ('""', "[]", "{}")
_MAX_PLANE_COUNT = 10  # a cell is drawn as one digit
_GRID_LABEL = "observation (digit: the plane that is set)"


def build_library_frames(
    params: Any, deal: Deal, steps: Iterable[tuple[Step, Mapping[int, Any]]]
) -> Iterator[Any]:
    """Yield a frame per step, in the format of `build_default_frames`."""
    for step, moves in steps:
        [frame] = build_default_frames(params, deal, [(step, moves)])
        for row, request in zip(frame, step.requests.values(), strict=True):
            grid = _format_grid(request.observation) if isinstance(request, PettingZooAct) else ""
            row[2] = [
                (_GRID_LABEL, json.dumps(grid)) if grid and name == "observation" else (name, text)
                for name, text in row[2]
                if text not in _EMPTY_VALUES
            ]
        yield frame


def _format_grid(observation: Any) -> str:
    """Draw an array of shape (rows, columns, planes) with one-hot cells. Return "" for others."""
    match observation:
        case [[[int(), *planes], *_], *_] if len(planes) < _MAX_PLANE_COUNT:
            cells = [cell for row in observation for cell in row]
            if all(cell.count(0) + min(cell.count(1), 1) == len(cell) for cell in cells):
                return "".join(" ".join(map(_format_cell, row)) + "\n" for row in observation)
    return ""


def _format_cell(planes: list[int]) -> str:
    return str(planes.index(1)) if 1 in planes else "."

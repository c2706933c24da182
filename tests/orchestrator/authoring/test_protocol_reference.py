"""Run this file with Python to rewrite the generated part of docs/protocol.md."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from engines import api, catalog
from orchestrator.authoring.protocol_reference import render_protocol_reference

ROOT = Path(__file__).resolve().parents[3]
PAGE_PATH = ROOT / "docs" / "protocol.md"
COMMAND = "make generated"
GENERATED_MARKER = f"<!-- The rest is generated from the message types by: {COMMAND} -->\n"


def render_page():
    names = sorted(catalog.list_built_in_games())
    games = [render_protocol_reference(catalog.load(name), level=2) for name in names]
    return "\n".join(
        [PAGE_PATH.read_text("utf-8").partition(GENERATED_MARKER)[0] + GENERATED_MARKER, *games]
    )


def test_protocol_page_matches_generator():
    assert PAGE_PATH.read_text("utf-8") == render_page(), f"run {COMMAND}"


def test_render_protocol_reference_describes_file_param_and_score_direction():
    text = render_protocol_reference(catalog.load("examples/games/tour", ROOT))
    assert "| `towns` | instance file | required | Players are not sent it. |" in text
    assert "A lower score is better." in text


class Node(Struct, tag="node"):
    """A tree."""

    children: "list[Node]"


class Answer(api.Reply, rename="camel"):
    """Default: nothing."""

    best_side: Annotated[Literal["a", "b"], Meta(description="Either |a|\nor b.")] | None
    weights: dict[str, Annotated[float, Meta(gt=0)]]
    picks: Annotated[list[int | None], Meta(max_length=3)] = msgspec.field(default_factory=list)
    tree: Node | None = None


class Quiz(api.Request):
    pass


def test_render_protocol_reference_describes_wire_types():
    role = api.Role("sage", [api.Question(Quiz, Answer)])
    text = render_protocol_reference(
        msgspec.structs.replace(catalog.load("skittles"), roles=[role])
    )
    for line in [
        "### → `quiz`",
        "← Reply (`Answer`). Default: nothing.",
        '| `bestSide` | `"a"` or `"b"` or null | Either \\|a\\| or b. |',
        "| `weights` | object from string to number > 0 |  |",
        "| `picks` (optional) | list (length ≤ 3) of (integer or null) |  |",
        'Its `type` is `"node"`.',
        "| `children` | list of `Node` |  |",
    ]:
        assert line in text.splitlines()


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), "utf-8")

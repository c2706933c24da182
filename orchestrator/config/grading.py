"""Parse `grading` in `tournaments.yaml`."""

from typing import Annotated

from msgspec import Meta, Struct

from orchestrator.config.yaml_converter import convert_node, get_mapping
from orchestrator.config.yaml_parser import YamlNode


class Grading(Struct, frozen=True):
    range: tuple[float, float] = (70.0, 100.0)  # the grades of the last and the first rank
    missing: float = 0.0  # the grade of a group without a rank
    weights: dict[str, Annotated[float, Meta(ge=0)]] | None = None  # by tournament


def parse_grading(node: YamlNode) -> Grading:
    """Parse `node`. The names in `weights` may be of tournaments that only the store has."""
    grading: Grading = convert_node(node, Grading, "grading")
    entries = get_mapping(node, "grading")
    if grading.range[0] > grading.range[1]:
        raise entries["range"].create_error("range takes the lowest grade first, like [70, 100]")
    if grading.weights is not None and not any(grading.weights.values()):
        raise entries["weights"].create_error("weights needs a tournament with a weight above 0")
    return grading

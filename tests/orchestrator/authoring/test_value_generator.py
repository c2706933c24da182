import enum
import random
from typing import Annotated, Literal, NamedTuple

import msgspec
import pytest
from msgspec import Meta, Struct

from orchestrator.authoring.value_generator import ValueGenerator


class Pass(Struct, tag=True):
    pass


class Jump(Struct, tag=True):
    to: Annotated[int, Meta(gt=100, lt=104)]


class Point(NamedTuple):
    x: Annotated[float, Meta(ge=-1, le=1)]
    y: bool


class Packed(Struct, array_like=True):
    first: int
    second: str = ""


class Tree(Struct):
    children: "list[Tree]"


VALUE_TYPES = [
    Pass | Jump | None,
    Point,
    Packed,
    Tree,
    dict[int, Literal["a", "b"]],
    Annotated[list[Jump], Meta(min_length=6, max_length=7)],
    frozenset[enum.Enum("Color", "red green")],
    tuple[Annotated[int, Meta(le=-5)], str],
]


def generate_values(value_type, observed):
    reply = msgspec.defstruct("Reply", [("value", value_type)])
    rng, type_info = random.Random(0), msgspec.inspect.type_info(reply)
    return [
        ValueGenerator(rng, observed, use_extreme_values=False).generate_record(type_info, ())[
            "value"
        ]
        for _ in range(200)
    ]


@pytest.mark.parametrize("value_type", VALUE_TYPES, ids=str)
def test_value_generator_generates_varied_valid_values(value_type):
    valid_lines = set()
    for line in map(msgspec.json.encode, generate_values(value_type, {})):
        try:
            msgspec.json.decode(line, type=value_type)
            valid_lines.add(line)
        except msgspec.ValidationError:
            assert value_type is Tree  # truncated at the maximum depth
    assert len(valid_lines) > 3


def test_value_generator_reuses_observed_values():
    assert "knight" in generate_values(str, {"pieces": [{"name": "knight"}]})


def test_value_generator_reuses_observed_keys_singly_and_together():
    observed = {"stock": {"north": 1.5, "south": 2.5, "east": 0.5, "west": 3.5, "deep": 4.5}}
    assert "south" in generate_values(str, observed)
    assert observed["stock"].keys() in [
        value.keys() for value in generate_values(dict[str, int], observed)
    ]


def test_value_generator_generates_permutations_of_observed_length():
    assert list(range(40)) in map(sorted, generate_values(list[int], {"n": 40}))

import contextlib
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct

from orchestrator.config.yaml_converter import read_yaml
from orchestrator.errors import UserError


class Inner(Struct):
    depth: int


class Sample(Struct):
    names: list[str] = []
    count: int = 0
    counts: list[int] = []
    share: float = 0.0
    flag: bool = False
    mode: Literal["auto", "none"] = "auto"
    inner: Inner | None = None
    either: str | list[str] | dict[str, str] | None = None


def read_sample(text):
    return read_yaml(text if isinstance(text, bytes) else text.encode(), "f.yaml", Sample)


CLEAN_TEXT = 'names: ["Zo\xeb", b]\ncount: 3  # note\ninner:\n  depth: 2\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN_TEXT,
        CLEAN_TEXT.encode("utf-8-sig"),
        CLEAN_TEXT.encode("utf-16"),
        CLEAN_TEXT.replace("\n", "\r\n"),
        CLEAN_TEXT.replace("\n", "\r"),
        CLEAN_TEXT.replace("  ", "\t").replace(": ", ":\t"),
        CLEAN_TEXT.replace(" ", "\xa0"),
        CLEAN_TEXT.replace('"Zo\xeb"', "\u201cZo\xeb\u201d"),
        CLEAN_TEXT.replace("count", "\u200bcount"),
        f"---\n{CLEAN_TEXT}\t\n...\n",
    ],
)
def test_read_yaml_ignores_encoding_and_whitespace_variants(data):
    assert read_sample(data) == Sample(names=["Zo\xeb", "b"], count=3, inner=Inner(2))


def test_read_yaml_keeps_strings_unchanged():
    names = ["no", "007", "1.10", "1e3", "null", "2024-01-02", "1:30", "Bob\u2019s"]
    assert read_sample(f"names: [{', '.join(names)}]").names == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("count: 010", Sample(count=10)),
        ("count: 1e3", Sample(count=1000)),
        ("count: 1_000", Sample(count=1000)),
        ("count: '5'", Sample(count=5)),
        ("count: 5.0", Sample(count=5)),
        ("counts: [30,120,360]", Sample(counts=[30, 120, 360])),
        ("counts: 7", Sample(counts=[7])),
        ("share: \u2212.5", Sample(share=-0.5)),
        ("flag: Yes", Sample(flag=True)),
        ("mode: none", Sample(mode="none")),
        ("either: 7", Sample(either="7")),
        ("either: {a: no}", Sample(either={"a": "no"})),
        ("either:", Sample()),
        ("# nothing", Sample()),
        ("<<: {count: 1, share: 2}\ncount: 3", Sample(count=3, share=2)),
    ],
)
def test_read_yaml_converts_by_target_type(text, expected):
    assert read_sample(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("flag: no\ncuont: 1", "f.yaml:2: unknown key 'cuont'.*did you mean 'count'"),
        ("count: 1\nflag: no\ncount: 2", "f.yaml:3: 'count' appears twice, also at f.yaml:1"),
        ("count: 1,000", "f.yaml:1: count takes a whole number.*no comma"),
        ("count: 1.000", "no point"),
        ("count: 2.5", "no point"),
        ("counts: [1,000]", "1,000 may be one number or two"),
        ("counts: [500, 1,500]", "1,500 may be one number or two"),
        ("{share: 0,5}", "0,5 may be one number or two"),
        ("share: .nan", "share takes a number"),
        ("share: 1e999", "share takes a number"),
        ("count:", "count has no value"),
        ("count: [1]", "count takes one value, not a list"),
        ("flag: maybe", "true or false"),
        ("mode: Auto", "did you mean 'auto'"),
        ("flag: no\ninner: {}", "f.yaml:2: inner needs the key 'depth'"),
        ("inner: {depth:2}", "space after the colon"),
        ("names: [a, b\ncount: 1\n", "f.yaml:1: .*bracket left open"),
        ("flag: no\n  count: 1", "f.yaml:2: .*check the indentation"),
        ("names: *.txt", r"quote a value that starts with \*"),
        ("names: [\u201ca, b\u201d]", "curly quote"),
        ("names:\n  - a\n\t- b", "f.yaml:3: tabs and spaces"),
        (b"flag: no\nnames: Zo\xeb\n", "f.yaml:2: .*save the file as UTF-8"),
        ("names: &a [*a]", "alias contains itself"),
        pytest.param("names: " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 300_000, "larger than the limit", id="large"),
    ],
)
def test_read_yaml_reports_error_with_line(text, message):
    with pytest.raises(UserError, match=message):
        read_sample(text)


def test_read_yaml_rejects_exponential_aliases():
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]" for n in range(20)]
    with pytest.raises(UserError, match="with its aliases"):
        read_sample("\n".join(["a0: &a0 x", *lines]))


TOKENS = ["names", "count", "inner", "either", "<<", "&a ", "*a", "1", "0", ": ", "- ", "? ", "!x "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*TOKENS, *"[]{},\n\t '\"\\|\xb2"]), max_size=12))
def test_read_yaml_returns_value_or_raises_user_error(tokens):
    with contextlib.suppress(UserError):
        assert isinstance(read_sample("".join(tokens)), Sample)

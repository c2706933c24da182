"""Parse YAML into nodes with source locations. Scalars stay strings: see `yaml_converter`."""

import re
from dataclasses import dataclass
from itertools import pairwise

import yaml
from yaml.reader import Reader, ReaderError

from orchestrator.errors import UserError

MAX_YAML_BYTES = 256 << 10
MAX_YAML_VALUES = 100_000  # after alias expansion

_WHITESPACE_TRANSLATION = str.maketrans(
    "\xa0\u2007\u2009\u202f\u3000", "     ", "\u200b\u2060\ufeff\0"
)
_CURLY_QUOTES = "\u2018\u2019\u201a\u201c\u201d\u201e\xab\xbb"
_SYNTAX_HINTS = {
    "mapping values are not allowed": "check the indentation, and quote a value that contains ': '",
    "<block end>": "check the indentation",
    "could not find expected ':'": "write `key: value`, with a space after the colon",
    "expected ',' or": "is a bracket left open?",
    "end of stream": "is a quote or a bracket left open?",
    "alias": "quote a value that starts with *",
    "escape": "write a path with / or in single quotes",
    "cannot start any token": "quote a value that starts with this character",
}


@dataclass(frozen=True)
class YamlNode:
    """An unconverted YAML value and its source location."""

    value: "str | list[YamlNode] | dict[str, YamlNode]"
    location: str  # "NAME:LINE"; in a mapping, the line of the value's key
    quoted: bool = False

    @property
    def is_empty(self) -> bool:
        return self.value == "" and not self.quoted

    def list_items(self) -> list["YamlNode"]:
        """Return the items of a list node, or `[self]` for any other node."""
        return self.value if isinstance(self.value, list) else [self]

    def create_error(self, reason: str) -> UserError:
        return UserError(f"{self.location}: {reason}")


def parse_yaml(data: bytes, name: str) -> YamlNode:
    """Parse `data`, or raise `UserError` "NAME:LINE: reason"."""
    if len(data) > MAX_YAML_BYTES:
        raise UserError(f"{name}: the file is larger than the limit of {MAX_YAML_BYTES >> 10} KiB")
    try:
        root = yaml.compose(_decode_text(data, name), yaml.BaseLoader)
        return _TreeBuilder(name).build_node(root, root) if root else YamlNode("", f"{name}:1")
    except ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise UserError(f"{name}:{line}: this is not plain text; save the file as UTF-8") from None
    except yaml.MarkedYAMLError as error:
        raise _create_syntax_error(error, name) from None
    except RecursionError:
        raise UserError(f"{name}: nested too deeply, or an alias contains itself") from None


def _decode_text(data: bytes, name: str) -> str:
    """Decode `data` and normalize whitespace. Reject indentation that mixes tabs and spaces."""
    text: str = Reader(data).prefix(len(data)).translate(_WHITESPACE_TRANSLATION)
    lines = [line if line.strip()[:1] not in ("", "#") else "" for line in text.splitlines()]
    tab_line_numbers = [number for number, line in enumerate(lines, 1) if re.match(r" *\t", line)]
    if tab_line_numbers and any(line.startswith(" ") for line in lines):
        raise UserError(
            f"{name}:{tab_line_numbers[0]}: tabs and spaces both indent this file; use spaces"
        )
    return text.expandtabs()


def _create_syntax_error(error: yaml.MarkedYAMLError, name: str) -> UserError:
    reason = ", ".join(filter(None, [error.context, error.problem]))
    hint = next((f"; {hint}" for fragment, hint in _SYNTAX_HINTS.items() if fragment in reason), "")
    is_unclosed = re.search("flow|quoted|simple key", error.context or "")
    mark = (is_unclosed and error.context_mark) or error.problem_mark
    return UserError(f"{name}:{mark.line + 1 if mark else 1}: {reason}{hint}")


class _TreeBuilder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._value_count = 0

    def _format_location(self, node: yaml.Node) -> str:
        return f"{self._name}:{node.start_mark.line + 1}"

    def build_node(self, node: yaml.Node, location_node: yaml.Node) -> YamlNode:
        location = self._format_location(location_node)
        self._value_count += 1
        if self._value_count > MAX_YAML_VALUES:
            raise UserError(
                f"{location}: with its aliases the file has over {MAX_YAML_VALUES:,} values"
            )
        if isinstance(node, yaml.MappingNode):
            return YamlNode(self._build_mapping(node), location)
        if isinstance(node, yaml.SequenceNode):
            self._reject_split_numbers(node.value)
            return YamlNode([self.build_node(item, item) for item in node.value], location)
        assert isinstance(node, yaml.ScalarNode)
        text = node.value
        if node.style or not text or text[0] not in _CURLY_QUOTES:
            return YamlNode(text, location, quoted=bool(node.style))
        if len(text) < 2 or text[-1] not in _CURLY_QUOTES:
            raise UserError(f"{location}: {text!r} has a curly quote; type straight quotes")
        return YamlNode(text[1:-1], location, quoted=True)

    def _build_mapping(self, node: yaml.MappingNode) -> dict[str, YamlNode]:
        entries: dict[str, YamlNode] = {}
        for (_, previous_value), (key, value) in pairwise(node.value):
            if value.value == "" and _is_split_number(previous_value, key):
                raise self._create_comma_error(previous_value, key)
        for key, value in node.value:
            name = self.build_node(key, key)
            if not isinstance(name.value, str):
                raise name.create_error("a key must be a name, not a list or a mapping")
            if name.value in entries:
                raise name.create_error(
                    f"{name.value!r} appears twice, also at {entries[name.value].location}"
                )
            entries[name.value] = self.build_node(value, key)
        for base in entries.pop("<<").list_items() if "<<" in entries else []:
            if not isinstance(base.value, dict):
                raise base.create_error("<< takes a mapping to merge")
            entries |= {key: value for key, value in base.value.items() if key not in entries}
        return entries

    def _reject_split_numbers(self, items: list[yaml.Node]) -> None:
        """Reject thousands separators, as in `[1,000]` and `[500, 1,500]`. Allow `[30,120]`."""
        pairs = list(pairwise(items))
        has_spaces = any(right.start_mark.index - left.end_mark.index > 1 for left, right in pairs)
        for first, second in pairs:
            if _is_split_number(first, second) and (has_spaces or re.match(r"0\d", second.value)):
                raise self._create_comma_error(first, second)

    def _create_comma_error(self, first: yaml.Node, second: yaml.Node) -> UserError:
        return UserError(
            f"{self._format_location(first)}: {first.value},{second.value} may be one number or "
            "two; write one like 1000 or 0.5, or put a space after the comma"
        )


def _is_split_number(first: yaml.Node, second: yaml.Node) -> bool:
    """Return whether both nodes are unquoted integers separated only by a comma."""
    return second.start_mark.index == first.end_mark.index + 1 and all(
        isinstance(node, yaml.ScalarNode) and not node.style and node.value.lstrip("-").isdigit()
        for node in (first, second)
    )

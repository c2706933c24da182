"""Strips comments and strings from source text. Every pattern runs in linear time."""

import re

# Each closing quote is optional, so that an unclosed string is scanned only once.
_TEXT_BLOCK = r'"""(?:[^"\\]++|\\.|"(?!""))*+(?:""")?'
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_QUOTED = "|".join([_TEXT_BLOCK, _STRING, _STRING.replace('"', "'")])

PYTHON_NON_CODE_PATTERN = re.compile(
    "|".join([r"#[^\n]*+", _TEXT_BLOCK.replace('"', "'"), _QUOTED]), re.DOTALL
)
C_NON_CODE_PATTERN = re.compile(rf"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|{_QUOTED}", re.DOTALL)
_TEST_PATH_PATTERN = re.compile(
    r"""(?:^|/)(?i:(?:unit_?|run_?)?tests?|testing|googletest|gtest|catch2)(?:[/_.-]|$)
    | (?:^|/)Test[A-Z] | (?:[_-]tests?|[a-z]Tests?)(?:\.\w++)?$""",
    re.VERBOSE,
)


def is_test_path(path: str) -> bool:
    """Return whether the name of `path`, or of a parent directory, is that of a unit test."""
    return bool(_TEST_PATH_PATTERN.search(path))


def decode_source(source: bytes) -> str:
    return re.sub(r"\r\n?", "\n", source.decode("utf-8-sig", "replace"))


def strip_comments_and_strings(source: bytes, non_code_pattern: re.Pattern[str]) -> str:
    return non_code_pattern.sub(" ", decode_source(source).replace("\\\n", ""))

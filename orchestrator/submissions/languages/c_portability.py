"""Adapts C and C++ sources that compile only with the toolchains of Windows and macOS."""

import posixpath
import re
from functools import partial

from more_itertools import map_reduce

from orchestrator.submissions.build_spec import Files
from orchestrator.submissions.languages.c import is_c_file

_INCLUDE_PATTERN = re.compile(rb'^([ \t]*+#[ \t]*+include[ \t]*+")([^"\n]++)', re.MULTILINE)
_CLANG_FLAG_PATTERN = re.compile(rb"-stdlib=libc\+\+")
# Other standard libraries declare these names through unrelated headers. libstdc++ does not.
_NAME_PATTERNS = {
    b"algorithm": rb"(?:stable_)?sort|(?:max|min|nth)_element|(?:find|count|remove)_if|shuffle"
    rb"|reverse|unique|clamp|(?:all|any|none)_of|next_permutation|std::(?:find|count|remove)",
    b"array": rb"array(?=<)",
    b"cassert": rb"assert",
    b"cfloat": rb"(?:DBL|FLT)_(?:MAX|MIN|EPSILON)",
    b"chrono": rb"chrono(?=::)",
    b"climits": rb"U?(?:INT|LONG|LLONG)_(?:MAX|MIN)",
    b"cmath": rb"sqrt|pow|exp|log|log2|fabs|floor|ceil|round|INFINITY",
    b"cstdint": rb"u?int(?:8|16|32|64)_t",
    b"cstring": rb"mem(?:set|cpy|cmp)|str(?:len|cmp|cpy|str|chr)",
    b"functional": rb"function(?=<)",
    b"limits": rb"numeric_limits",
    b"memory": rb"(?:unique|shared)_ptr|make_(?:unique|shared)",
    b"numeric": rb"accumulate|iota",
    b"optional": rb"optional(?=<)",
    b"sstream": rb"[io]?stringstream",
    b"unordered_map": rb"unordered_map",
    b"vector": rb"vector(?=<)",
}


def create_portable_files(files: Files) -> Files:
    """Return the new content of each file that may need a change. Line numbers are preserved."""
    paths_by_name = map_reduce(files, lambda path: posixpath.basename(path).lower())
    portable_files = {}
    for path, content in files.items():
        if posixpath.basename(path).lower() in ("makefile", "gnumakefile", "cmakelists.txt"):
            portable_files[path] = _CLANG_FLAG_PATTERN.sub(b"", content)
        elif is_c_file(path) and "tourney" not in path.split("/"):
            source = content.removeprefix(b"\xef\xbb\xbf")
            source = _INCLUDE_PATTERN.sub(partial(_correct_include, paths_by_name), source)
            portable_files[path] = source if path.endswith(".c") else _add_includes(source)
    return {path: content for path, content in portable_files.items() if content != files[path]}


def _correct_include(paths_by_name: dict[str, list[str]], match: re.Match[bytes]) -> bytes:
    """Return the directive `match` with forward slashes, and the letter case of its file."""
    target = re.sub(r"\\++", "/", match[2].decode(errors="surrogateescape"))
    suffix = re.sub(r"^(?:\.\.?/)++", "", target)
    spellings = {
        path[-len(suffix) :]
        for path in paths_by_name.get(posixpath.basename(suffix).lower(), ())
        if f"/{path}".lower().endswith(f"/{suffix}".lower())
    }
    if len(spellings) == 1:
        target = target.removesuffix(suffix) + spellings.pop()
    return match[1] + target.encode(errors="surrogateescape")


def _add_includes(source: bytes) -> bytes:
    directives = b"".join(
        b"#include <%s>\n" % header
        for header, pattern in _NAME_PATTERNS.items()
        if b"<%s>" % header not in source and re.search(rb"\b(?:%s)\b" % pattern, source)
    )
    return (
        b"#ifdef __cplusplus\n%s#endif\n#line 1\n%s" % (directives, source)
        if directives
        else source
    )

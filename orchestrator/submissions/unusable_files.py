"""Explains why a file cannot be run as source code, and what to hand in instead."""

import ast
import codecs
import re
import warnings

from orchestrator.submissions.build_spec import Files

_MAX_PARSED_BYTES = 1 << 20
_SOURCE_PATTERN = re.compile(r"\.(py|java|c|cc|cpp|cxx|h|hh|hpp|rs)$", re.IGNORECASE)
# By file name pattern, in order of priority.
_FILE_DESCRIPTIONS = {
    r"\.ipynb": "is a Jupyter notebook, not a Python file. Export it (File > Download > .py, or "
    "`jupyter nbconvert --to script`), remove the cells that only test, and hand in the .py file.",
    r"\.(py|java|c|cpp)\.(txt|rtf|docx?|pdf)": "is source code that was saved as a document. Save "
    "it as plain text, under a name that ends in .py, .java, .c or .cpp.",
    r"\.(rar|7z|xz|bz2|zst)": "has an unsupported archive format. Hand in a .zip or a .tar.gz.",
    r"\.(zip|tgz|tar|tar\.gz)": "is an archive beside source files or other archives, so it is not "
    "unpacked. Hand in the archive that holds your player, alone.",
    r"(?<!-wrapper)\.jar": "is a compiled Java archive. Hand in its .java sources, or a directory "
    "with the jar and a submission.yaml that has the line:\n  run: java -Xmx{heap_mb}m -jar NAME",
    r"\.(class|pyc|exe|out)": "is a compiled program. Hand in its source files.",
    r"\.(lnk|url|webloc|gdoc)": "is a shortcut. Hand in the files that it points to.",
}


def describe_file_type(names: list[str]) -> str | None:
    """Describe the file that is most probably a player in a format that cannot be run."""
    for pattern, description in _FILE_DESCRIPTIONS.items():
        for name in names:
            if re.search(f"{pattern}$", name, re.IGNORECASE):
                return f"{name} {description.replace('NAME', name)}"
    return None


def describe_encoding_error(files: Files) -> str | None:
    """Describe the first source file that is UTF-16 or rich text."""
    for name, content in files.items():
        if not _SOURCE_PATTERN.search(name):
            continue
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (
            content[:20].count(0) == 10
        ):
            return f"{name} is encoded in UTF-16. Save it as UTF-8."
        if content.startswith((b"{\\rtf", b"PK\x03\x04", b"%PDF")):
            return f"{name} is a formatted document or an archive. Save it as plain UTF-8 text."
        if content.lstrip()[:14].lower() == b"<!doctype html":
            return f"{name} is a web page. Download the raw file instead of the page that shows it."
        if content.startswith(b"{") and b'"cell_type"' in content:
            return f"{name} is a renamed Jupyter notebook. Export it (File > Download > .py)."
    return None


def describe_python_error(name: str, content: bytes) -> str | None:
    """Describe why the Python file `name` does not parse. Its code is not executed."""
    if len(content) > _MAX_PARSED_BYTES:
        return None
    if message := describe_encoding_error({name: content}):
        return message
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(content)
    except SyntaxError as error:
        if "codec can't decode" in error.msg or "encoding" in error.msg:
            return f"{name} is not encoded in UTF-8 ({error.msg}). Save it as UTF-8."
        source_line = f"\n  {error.text.strip():.200}" if error.text else ""
        return f"{name}, line {error.lineno}, has a syntax error: {error.msg}{source_line}"
    except (MemoryError, RecursionError, ValueError):  # too deeply nested, or has a NUL byte
        return None
    return None

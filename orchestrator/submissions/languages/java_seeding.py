"""Seeds `new Random()` by rewriting the staged sources, since the JVM has no hook for it."""

import re

from orchestrator.submissions.build_spec import LANGUAGE_SUPPORT_DIRECTORY, Files
from orchestrator.submissions.languages.source_text import C_NON_CODE_PATTERN

_CONSTRUCTOR_PATTERN = re.compile(
    rf"{C_NON_CODE_PATTERN.pattern}|(?P<call>\bnew\s++(?P<package>java\.util\.)?"
    r"(?P<type>(?:Splittable)?Random)\s*+\(\s*+)\)",
    re.DOTALL,
)
# A class of the submission or of a library that has the same simple name.
_OTHER_TYPE_PATTERN = re.compile(
    r"\b(?:class\s++|import\s++(?!java\.util\.)(?:\w++\.)++)((?:Splittable)?Random)\b"
)


def seed_random_constructors(sources: Files) -> Files:
    """Return the UTF-8 `sources` with a seed in each call, and the class that supplies it."""
    texts = {path: content.decode() for path, content in sources.items()}
    other_types = {name for text in texts.values() for name in _OTHER_TYPE_PATTERN.findall(text)}

    def add_seed(match: re.Match[str]) -> str:
        is_standard = match["package"] or (
            match["call"]
            and match["type"] not in other_types
            and any(f"java.util.{name}" in match.string for name in (match["type"], "*"))
        )
        return f"{match['call']}tourney_runtime.Seeds.nextSeed())" if is_standard else match[0]

    seeded = {
        path: _CONSTRUCTOR_PATTERN.sub(add_seed, text).encode() for path, text in texts.items()
    }
    if seeded != sources:
        seeds_path = LANGUAGE_SUPPORT_DIRECTORY / "java_seeding" / "Seeds.java"
        seeded["tourney_runtime/Seeds.java"] = seeds_path.read_bytes()
    return seeded

"""Selects the candidate that plays each role, or reports an ambiguity."""

import json
import posixpath
import re
from collections.abc import Iterable

from orchestrator.errors import InvalidSubmissionError
from orchestrator.model.manifest import SubmissionManifest
from orchestrator.submissions.build_spec import Candidate, CandidateOrigin

_GROUP_NUMBER_PATTERN = re.compile(r"(?:g|grp|group|team)[ _-]?0*(\d{1,9})(?!\d)", re.IGNORECASE)


def select_candidates(
    candidates: list[Candidate], manifest: SubmissionManifest, roles: list[str]
) -> dict[str, Candidate]:
    """Return one candidate for each role that the submission plays."""
    _check_entries(candidates, manifest, roles)
    options = _list_options(candidates, manifest, roles)
    if manifest.roles is not None:
        for role in roles:
            if role not in options:
                raise InvalidSubmissionError(
                    f"submission.yaml lists the role {role}, but no class or program plays it"
                )
    if not options:
        selectable = [c for c in candidates if c.origin is not CandidateOrigin.STOCK]
        if not selectable:
            raise InvalidSubmissionError(
                "found only the simulator's stock players. Put your player in a separate file; "
                "in Java, in a separate package."
            )
        raise InvalidSubmissionError(_format_ambiguity({"player": selectable}, per_role=False))
    return _require_unique(options, per_role=len(roles) > 1)


def select_by_group_name(
    candidates: list[Candidate], manifest: SubmissionManifest, roles: list[str], group: str
) -> dict[str, Candidate]:
    """Return the candidates named after `group`, or none if the name excludes no candidate."""
    options = _list_options(candidates, manifest, roles)
    all_options = [c for role_options in options.values() for c in role_options]
    if not all_options:
        return {}
    root = posixpath.commonpath(posixpath.dirname(c.file) for c in all_options)
    matches = [c for c in all_options if _matches_group(c, root, group)]
    if not matches:
        return {}
    directories = {posixpath.dirname(c.file) for c in matches}
    narrowed = {}
    for role, role_options in options.items():
        remaining = [c for c in role_options if c in matches]
        if not remaining:
            remaining = [c for c in role_options if _find_group_number(c, root) is None]
            if len(remaining) > 1:
                nearby = [c for c in remaining if posixpath.dirname(c.file) in directories]
                remaining = nearby or remaining
        if remaining:
            narrowed[role] = remaining
    return {} if narrowed == options else _require_unique(narrowed, per_role=len(roles) > 1)


def is_selection_changed(
    candidates: list[Candidate],
    manifest: SubmissionManifest,
    selected_by_role: dict[str, Candidate],
) -> bool:
    """Return whether the rules of store version 1 selected another candidate for any role."""
    for role, selected in selected_by_role.items():
        eligible = [c for c in candidates if role in c.roles]
        if entry := manifest.get_entry(role):
            eligible = _match_entry(entry, eligible) or eligible
        previous = [c for c in eligible if c.was_default]
        if len(previous) == 1 and previous != [selected]:
            return True
    return False


def format_names(names: Iterable[str], max_count: int = 60) -> str:
    lines = [f"\n  {name:.200}" for name in sorted(names)]
    omitted = f"\n  and {len(lines) - max_count} more" if lines[max_count:] else ""
    return "".join(lines[:max_count]) + omitted


def _list_options(
    candidates: list[Candidate], manifest: SubmissionManifest, roles: list[str]
) -> dict[str, list[Candidate]]:
    """List the equally ranked candidates of each role that has any."""
    eligible = {role: [c for c in candidates if role in c.roles] for role in roles}
    named = {role: _match_entry(manifest.get_entry(role) or "", eligible[role]) for role in roles}
    directories = {posixpath.dirname(c.file) for matches in named.values() for c in matches}
    options = {}
    for role in roles:
        selectable = [c for c in eligible[role] if c.origin is not CandidateOrigin.STOCK]
        if named[role]:
            options[role] = _filter_defaults(named[role]) or named[role]
        elif manifest.roles is not None:
            options[role] = _filter_defaults(selectable) or selectable
        elif directories:
            # A class for a role that `entry` omits may be another group's.
            defaults = _filter_defaults(selectable)
            if len(defaults) == 1 and posixpath.dirname(defaults[0].file) in directories:
                options[role] = defaults
        else:
            options[role] = _filter_defaults(selectable)
    # A starter fills a role that has no other candidate, but only in the group's language.
    languages = {
        c.language for cs in options.values() for c in cs if c.origin is CandidateOrigin.GROUP
    }
    for role in options:
        if languages and not named[role]:
            options[role] = [c for c in options[role] if c.language in languages]
    return {role: role_options for role, role_options in options.items() if role_options}


def _filter_defaults(candidates: list[Candidate]) -> list[Candidate]:
    defaults = [c for c in candidates if c.is_default]
    return [c for c in defaults if c.origin is CandidateOrigin.GROUP] or defaults


def _require_unique(options: dict[str, list[Candidate]], per_role: bool) -> dict[str, Candidate]:
    if any(len(role_options) > 1 for role_options in options.values()):
        raise InvalidSubmissionError(_format_ambiguity(options, per_role))
    return {role: role_options[0] for role, role_options in options.items()}


def _check_entries(
    candidates: list[Candidate], manifest: SubmissionManifest, roles: list[str]
) -> None:
    """Require that a string `entry` matches any role, and that a per-role one matches its role."""
    for entry_roles in [roles] if isinstance(manifest.entry, str) else [[role] for role in roles]:
        entry = manifest.get_entry(entry_roles[0])
        eligible = [c for c in candidates if set(c.roles).intersection(entry_roles)]
        if entry is not None and not _match_entry(entry, eligible):
            names = {c.name for c in eligible if c.origin is not CandidateOrigin.STOCK}
            raise InvalidSubmissionError(
                f"submission.yaml: the entry {entry!r:.200} names no {' or '.join(entry_roles)}. "
                f"The submission has:{format_names(names) or ' none'}"
            )


def _match_entry(entry: str, candidates: list[Candidate]) -> list[Candidate]:
    entry = entry.strip().replace("\\", "/").removeprefix("./")
    exact = [c for c in candidates if entry == c.name]
    return exact or [c for c in candidates if entry == c.file or entry in c.aliases]


def _format_ambiguity(options: dict[str, list[Candidate]], per_role: bool) -> str:
    sections = [
        f"several candidates for {role}:{format_names(c.name for c in role_options)}\n"
        for role, role_options in options.items()
        if len(role_options) > 1 or not per_role
    ]
    # All roles of the example must be in one language.
    first = next(iter(options.values()))[0]
    example = f" {_quote_yaml(first.name)}"
    if per_role:
        example = ""
        for role, role_options in options.items():
            if names := [c.name for c in role_options if c.language == first.language]:
                example += f"\n    {role}: {_quote_yaml(names[0])}"
    return f"{''.join(sections)}Select one in submission.yaml, for example:\n  entry:{example}"


def _quote_yaml(value: str) -> str:
    return value if re.fullmatch(r"\w[\w./:$-]*", value) else json.dumps(value, ensure_ascii=False)


def _list_name_parts(candidate: Candidate, root: str) -> list[str]:
    """List packages and directories below `root`, innermost first, then file stem and class."""
    *directories, filename = candidate.file.removeprefix(root).strip("/").split("/")
    qualified_name = candidate.name.rpartition(":")[2] if candidate.language != "c" else ""
    *packages, class_name = qualified_name.split(".")
    return [*packages[::-1], *directories[::-1], posixpath.splitext(filename)[0], class_name]


def _find_group_number(candidate: Candidate, root: str) -> int | None:
    matches = map(_GROUP_NUMBER_PATTERN.match, _list_name_parts(candidate, root))
    return next((int(match[1]) for match in matches if match), None)


def _matches_group(candidate: Candidate, root: str, group: str) -> bool:
    """Match `g4` to `team_4.py` and `g4FatKid`, and `owls` to `owls.py` and `owls_v2.py`."""
    if number := _GROUP_NUMBER_PATTERN.match(group):
        return _find_group_number(candidate, root) == int(number[1])
    words = _split_words(group)
    parts = map(_split_words, _list_name_parts(candidate, root))
    return bool(words) and any(part[: len(words)] == words for part in parts)


def _split_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())

"""Parse `overrides` in `tournaments.yaml`: staff's per-group settings."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, tzinfo
from typing import Any

from msgspec import Struct

from engines import catalog
from orchestrator.config.deadlines import parse_deadline
from orchestrator.config.yaml_converter import convert_node, get_mapping
from orchestrator.config.yaml_parser import YamlNode
from orchestrator.formatting import suggest_name
from orchestrator.model.manifest import SubmissionManifest

_MANIFEST_KEYS = SubmissionManifest.__struct_fields__
_OVERRIDE_KEYS = (*_MANIFEST_KEYS, "excluded", "ranked", "deadline")


class Override(Struct, frozen=True, kw_only=True):
    """One entry of `overrides`."""

    location: str  # "FILE:LINE"
    game: str | None  # None applies to every game
    group: str
    values: dict[str, Any]  # only the keys that the entry sets


class GroupSettings(Struct, frozen=True):
    """The merged overrides of one group in one game."""

    manifest: dict[str, Any] = {}  # keys of submission.yaml
    excluded: str | None = None  # the reason for the exclusion
    ranked: bool = True
    deadline: datetime | None = None


def parse_overrides(
    node: YamlNode, game_names: Collection[str] | None, timezone: tzinfo | None
) -> list[Override]:
    """Parse `node`. Raise `UserError` for an unknown game or key, or an invalid value."""
    overrides = []
    for name, entry in get_mapping(node, "overrides").items():
        game, separator, group = name.rpartition("/")
        game = catalog.get_reference_name(game)
        if separator and game_names is not None and game not in game_names:
            raise entry.create_error(
                f"unknown game {game!r} in overrides; {suggest_name(game, sorted(game_names))}"
            )
        if name in _OVERRIDE_KEYS and not isinstance(entry.value, dict):
            raise entry.create_error(f"{name} belongs to a group; indent it under the group's name")
        overrides.append(
            Override(
                location=entry.location,
                game=game or None,
                group=unicodedata.normalize("NFC", group),
                values=_parse_override_values(entry, f"the override of {name!r}", timezone),
            )
        )
    return overrides


def _parse_override_values(node: YamlNode, label: str, timezone: tzinfo | None) -> dict[str, Any]:
    entries = get_mapping(node, label, _OVERRIDE_KEYS)
    manifest_entries = {key: entry for key, entry in entries.items() if key in _MANIFEST_KEYS}
    manifest = convert_node(YamlNode(manifest_entries, node.location), SubmissionManifest, label)
    values = {key: getattr(manifest, key) for key in manifest_entries}
    if "run" in values and "entry" in values and None not in (values["run"], values["entry"]):
        raise node.create_error(f"{label} has both `run` and `entry`; keep one")
    if "ranked" in entries:
        values["ranked"] = convert_node(entries["ranked"], bool, "ranked")
    if "deadline" in entries:
        values["deadline"] = parse_deadline(entries["deadline"], timezone)
    if "excluded" in entries:
        reason = convert_node(entries["excluded"], str | bool | None, "excluded")
        if not isinstance(reason, str) or not reason.strip():
            raise entries["excluded"].create_error(
                "excluded takes the reason as text, like `excluded: late submission`; "
                "remove the key to let the group play"
            )
        values["excluded"] = reason.strip()
    return values


def check_group_names(
    overrides: Sequence[Override], groups_by_game: Mapping[str, Collection[str]]
) -> None:
    """Raise `UserError` for an override whose group has no submission.

    An override of `deadline` alone is exempt: its group may not have submitted yet.
    """
    for override in overrides:
        games = [override.game] if override.game else list(groups_by_game)
        groups = sorted({group for game in games for group in groups_by_game[game]})
        if override.group not in groups and override.values.keys() != {"deadline"}:
            raise YamlNode("", override.location).create_error(
                f"unknown group {override.group!r} in overrides: it has no submission for "
                f"{' or '.join(games)}; {suggest_name(override.group, groups)}"
            )


def resolve_settings(overrides: Sequence[Override], game: str, group: str) -> GroupSettings:
    """Merge the group's overrides. A key of `GAME/GROUP` replaces the same key of `GROUP`."""
    values: dict[str, Any] = {}
    for scope in None, game:
        for override in overrides:
            if (override.game, override.group) == (scope, group):
                if override.values.get("run") or override.values.get("entry"):
                    values.pop("run", None)  # `run` and `entry` are mutually exclusive
                    values.pop("entry", None)
                values |= override.values
    excluded, ranked = values.pop("excluded", None), values.pop("ranked", True)
    deadline = values.pop("deadline", None)
    return GroupSettings(values, excluded, ranked, deadline)

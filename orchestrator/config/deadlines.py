"""Parse `timezone` and `deadline` in `tournaments.yaml`."""

import re
from datetime import datetime, time, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from orchestrator.config.yaml_converter import convert_node
from orchestrator.config.yaml_parser import YamlNode
from orchestrator.formatting import suggest_name

_DEADLINE_PATTERN = re.compile(
    r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)"
    r"((\s+|T)(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d))?"
    r"\s*(?P<offset>Z|[-+]\d\d:?\d\d)?)?"
)


def parse_timezone(node: YamlNode) -> ZoneInfo:
    name: str = convert_node(node, str, "timezone")
    try:
        return ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        hint = suggest_name(name, available_timezones())
        raise node.create_error(
            f"timezone takes an IANA name like America/New_York, not {name!r}"
            + (f"; {hint}" if hint.endswith("?") else "")
        ) from None


def parse_deadline(node: YamlNode, timezone: tzinfo | None) -> datetime:
    """Return the deadline as an aware datetime. `timezone=None` is the host's time zone.

    A date alone, and the time 23:59, denote the end of that day.
    """
    text: str = convert_node(node, str, "deadline").strip()
    error = node.create_error(
        f"deadline takes a date and a 24-hour time like 2027-03-01 23:59, not {text[:60]!r}"
    )
    if not (match := _DEADLINE_PATTERN.fullmatch(text)):
        raise error
    year, month, day, hour, minute, second = (
        int(match[name] or 0) for name in ("year", "month", "day", "hour", "minute", "second")
    )
    try:
        deadline = datetime(year, month, day, hour, minute, second)
        if not match["hour"] or (hour, minute, match["second"]) == (23, 59, None):
            deadline = datetime.combine(deadline, time.max)
        if match["offset"]:
            timezone = datetime.strptime(match["offset"], "%z").tzinfo
        return deadline.replace(tzinfo=timezone) if timezone else deadline.astimezone()
    except (OverflowError, ValueError):
        raise error from None

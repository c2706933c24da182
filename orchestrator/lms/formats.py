"""The registry of download formats.

To add a format, write a module with the two functions of `DownloadFormat`, and add it to `FORMATS`
and to the help of `--format` in cli/grading.py.
`parse_download` accounts for every entry: each is in an `Attempt` or is `Unmatched`.
"""

from typing import Protocol

from msgspec.structs import replace

from orchestrator.errors import UserError
from orchestrator.lms import canvas, clones, gradescope, moodle
from orchestrator.lms.download import Download, ParsedItems, find_wrapper_directory


class DownloadFormat(Protocol):
    def matches_entry(self, name: str, /) -> bool:
        """Return whether the path `name` is characteristic of this format."""

    def parse_download(self, download: Download, /) -> ParsedItems:
        """Assign the entries to groups: by the roster, or else by the download's own names."""


# In order of detection: any directory matches `clones`.
FORMATS: dict[str, DownloadFormat] = {
    "gradescope": gradescope,
    "moodle": moodle,
    "canvas": canvas,
    "clones": clones,
}


def parse_download(download: Download, format_name: str | None) -> tuple[str, ParsedItems]:
    """Return the name of the given or detected format, and the parsed entries."""
    if format_name is not None and format_name not in FORMATS:
        raise UserError(f"--format {format_name}: expected one of {', '.join(FORMATS)}")
    variants = [download, _strip_wrapper_directory(download)]
    for name in [format_name] if format_name else FORMATS:
        for variant in variants:
            if _matches_download(FORMATS[name], variant):
                return name, FORMATS[name].parse_download(variant)
    example = f", such as {download.entries[0].name!r}," if download.entries else ""
    raise UserError(
        f"the download's entries{example} are not in the format of "
        f"{format_name or ', '.join(FORMATS)}; describe their names with --pattern"
    )


def _matches_download(download_format: DownloadFormat, download: Download) -> bool:
    return any(download_format.matches_entry(entry.name) for entry in download.entries)


def _strip_wrapper_directory(download: Download) -> Download:
    """Remove the directories that contain every entry, which unzipping and zipping again adds."""
    prefix_length = len(find_wrapper_directory(download.entries))
    return replace(
        download, entries=[replace(e, name=e.name[prefix_length:]) for e in download.entries]
    )

"""Render a template as one self-contained file whose CSP allows only its inlined scripts."""

import base64
import gzip
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from orchestrator.formatting import escape_control_characters, format_number

ASSETS_DIRECTORY = Path(__file__).with_name("assets")
_PALETTE = (
    *("#2563eb", "#e8710a", "#0f9d76", "#c2337a", "#7c4ddb"),
    *("#b08900", "#0e93b8", "#d13b3b", "#5f8a1c", "#8a5a3c"),
)
_GOLDEN_ANGLE_DEGREES = 137.5


def get_group_color(index: int) -> str:
    """Return the CSS color of the group at `index`. It is dark enough for white text."""
    if index < len(_PALETTE):
        return _PALETTE[index]
    return f"hsl({index * _GOLDEN_ANGLE_DEGREES % 360:.0f} 55% {(30, 40, 48)[index % 3]}%)"


def compress_json(json: bytes) -> str:
    """Encode `json` for `readPageData` in page.js. Base64 contains no HTML markup characters."""
    return base64.b64encode(gzip.compress(json, compresslevel=5, mtime=0)).decode()


def render_page(
    template_name: str,
    context: Mapping[str, Any],
    stylesheets: Sequence[Path],
    scripts: Sequence[Path] = (),
) -> str:
    """Render a template that extends page.html.

    `stylesheets` are inlined after page.css, and `scripts`, if any, after page.js.
    """
    css = "".join(path.read_text("utf-8") for path in [ASSETS_DIRECTORY / "page.css", *stylesheets])
    script_paths = [ASSETS_DIRECTORY / "page.js", *scripts] if scripts else []
    sources = [path.read_text("utf-8") for path in script_paths]
    script_src = " ".join(map(_compute_csp_hash, sources)) or "'none'"
    template = _get_environment().get_template(template_name)
    return template.render(
        context, style=Markup(css), scripts=map(Markup, sources), script_src=script_src
    )


def _compute_csp_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS_DIRECTORY.with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        format_number=_format_page_number,
        format_count=_format_count,
        escape_control_characters=escape_control_characters,
    )
    return environment


def _format_page_number(value: float) -> str:
    return f"{value:.2g}" if 0 < abs(value) < 0.01 else format_number(value)


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

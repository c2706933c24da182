"""Renders a page of the server, with the values that all of its templates use."""

from datetime import datetime
from typing import Any

from orchestrator.reporting.html_renderer import ASSETS_DIRECTORY, render_page
from orchestrator.services.server.context import ServerContext

_STYLESHEETS = [ASSETS_DIRECTORY / name for name in ("charts.css", "server.css")]
_SCRIPTS = [ASSETS_DIRECTORY / name for name in ("charts.js", "server.js")]


def render_server_page(context: ServerContext, template_name: str, **values: Any) -> str:
    """Render `template_name`. Links are relative, so that a proxy may add a path prefix."""
    course = context.course

    def format_time(timestamp: float, pattern: str = "%b %-d, %H:%M:%S") -> str:
        return datetime.fromtimestamp(timestamp).astimezone(course.timezone).strftime(pattern)

    values |= {"course_title": course.title or "Tournament", "format_time": format_time}
    return render_page(f"server/{template_name}", values, _STYLESHEETS, _SCRIPTS)


def render_message_page(context: ServerContext, message: str) -> str:
    return render_server_page(context, "message.html", message=message)

"""Creates, verifies and revokes the secret links."""

import csv
import io
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.errors import UserError
from orchestrator.model.server import Audience, Link
from orchestrator.reporting.csv_export import escape_formula
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.errors import NotFoundError, RequestRejectedError

__all__ = ["Audience", "Link", "format_links_csv", "revoke_link", "verify_link"]


def format_links_csv(course_path: Path, base_url: str) -> str:
    """Return CSV with the columns `group,url`: a row per group, and a row `staff`."""
    try:
        parts = urlsplit(base_url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.query or parts.fragment:
        raise UserError(f"--base-url {base_url}: expected a URL like https://tourney.example.edu")
    context = ServerContext(course_path)
    groups = context.get_view().groups
    if Audience.STAFF in groups:
        raise UserError("a group is named 'staff', like the row of staff's link; rename the group")
    with context.state.transaction():
        links = [context.state.get_link(Audience.GROUP, group) for group in groups]
        links.append(context.state.get_link(Audience.STAFF))
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["group", "url"])
    for link in links:
        url = f"{base_url.rstrip('/')}/{link.path}"
        writer.writerow([escape_formula(link.group) or Audience.STAFF, url])
    return output.getvalue()


def verify_link(context: ServerContext, token: str, audience: Audience) -> Link:
    """Return the link of `token`, or reject the request if it is not valid for `audience`."""
    link = context.state.find_link(token)
    if link and link.audience == audience:
        # The second lookup rescans, for a group that was added a moment ago.
        groups = context.get_view().groups
        if not link.group or link.group in groups or link.group in context.get_view(0).groups:
            return link
    raise RequestRejectedError(
        HTTPStatus.NOT_FOUND,
        "This link is incomplete, or has been revoked. Ask the course staff for your link.",
    )


def revoke_link(context: ServerContext, audience: Audience, group: str) -> Link:
    """Invalidate a link, and return its replacement."""
    if group not in (context.get_view().groups if audience == Audience.GROUP else [""]):
        raise NotFoundError("group")
    with context.state.transaction():
        context.state.delete_link(audience, group)
        return context.state.get_link(audience, group)

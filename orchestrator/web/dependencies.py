"""The parameter types that the routes share. Each link type authorizes its request."""

from typing import Annotated

from fastapi import Depends, Path, Request

from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.links import Audience, Link, verify_link

MAX_ROW_ID = 2**31


async def _get_context(request: Request) -> ServerContext:
    context: ServerContext = request.app.state.context
    return context


Context = Annotated[ServerContext, Depends(_get_context)]
RowId = Annotated[int, Path(ge=1, le=MAX_ROW_ID)]


def verify_group_link(context: Context, token: str) -> Link:
    return verify_link(context, token, Audience.GROUP)


def verify_staff_link(context: Context, token: str) -> Link:
    return verify_link(context, token, Audience.STAFF)


def verify_board_link(context: Context, token: str) -> Link:
    return verify_link(context, token, Audience.BOARD)


GroupLink = Annotated[Link, Depends(verify_group_link)]
StaffLink = Annotated[Link, Depends(verify_staff_link)]

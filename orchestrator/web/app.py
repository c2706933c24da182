"""The FastAPI application: its routes without a link, and its error responses."""

import errno
import logging
import sqlite3
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from orchestrator.services.server import uploads
from orchestrator.services.server.context import ServerContext
from orchestrator.services.server.errors import RequestRejectedError
from orchestrator.services.server.rendering import render_message_page
from orchestrator.services.server.staff_pages import render_board_page
from orchestrator.web import group_routes, staff_routes
from orchestrator.web.dependencies import Context, verify_board_link
from orchestrator.web.security import SecurityMiddleware

MAX_ACTIONS_PER_MINUTE = 60
_HOME_MESSAGE = "Open the link that the course staff sent to your group."

_logger = logging.getLogger(__name__)
_router = APIRouter()


class Rejection(BaseModel):
    detail: str


@_router.get("/health")
async def get_health() -> dict[str, str]:
    return {"status": "ok"}


@_router.get("/", response_class=HTMLResponse)
def get_home_page(context: Context) -> str:
    return render_message_page(context, _HOME_MESSAGE)


@_router.get(
    "/board/{token}", response_class=HTMLResponse, dependencies=[Depends(verify_board_link)]
)
def get_board(context: Context) -> str:
    return render_board_page(context, is_staff=False)


def _convert_error(error: Exception) -> RequestRejectedError:
    if isinstance(error, RequestRejectedError):
        return error
    if isinstance(error, HTTPException):
        return RequestRejectedError(
            HTTPStatus(error.status_code), f"{error.detail}. {_HOME_MESSAGE}"
        )
    if isinstance(error, RequestValidationError):
        details = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        return RequestRejectedError(HTTPStatus.UNPROCESSABLE_ENTITY, f"Invalid request: {details}")
    _logger.error("A request failed: %r", error)
    if (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)) or (
        isinstance(error, sqlite3.Error) and error.sqlite_errorcode == sqlite3.SQLITE_FULL
    ):
        return uploads.create_disk_error()
    message = "The server cannot use its files. Try again, or tell the course staff."
    return RequestRejectedError(HTTPStatus.SERVICE_UNAVAILABLE, message)


def _respond_to_error(request: Request, error: Exception) -> Response:
    rejection = _convert_error(error)
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if rejection.status == HTTPStatus.REQUEST_TIMEOUT:
        headers["Connection"] = "close"
    if "text/html" in request.headers.get("accept", ""):
        page = render_message_page(request.app.state.context, str(rejection))
        return HTMLResponse(page, rejection.status, headers)
    return JSONResponse({"detail": str(rejection)}, rejection.status, headers)


def create_app(context: ServerContext) -> FastAPI:
    rejection: dict[str, Any] = {
        "description": "The request was rejected.",
        "content": {"application/json": {"schema": Rejection.model_json_schema()}},
    }
    app = FastAPI(
        title="tourney",
        docs_url=None,  # these pages load scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": rejection, "507": rejection},
        telemetry={"tracing": False, "metrics": False, "logs": False},  # URLs contain links
    )
    app.state.context = context
    app.state.upload_limiter = uploads.RateLimiter(uploads.MAX_UPLOADS_PER_MINUTE, "uploads")
    app.state.action_limiter = uploads.RateLimiter(MAX_ACTIONS_PER_MINUTE, "actions")
    for router in _router, group_routes.router, staff_routes.router:
        app.include_router(router)
    error_types = RequestRejectedError, HTTPException, RequestValidationError
    for error_type in *error_types, OSError, sqlite3.OperationalError:
        app.add_exception_handler(error_type, _respond_to_error)
    app.add_middleware(SecurityMiddleware)
    return app

"""The routes under a group's link. The link alone determines the group."""

import asyncio
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from starlette.requests import ClientDisconnect

from orchestrator.services.server import group_pages, practice, uploads, versions
from orchestrator.services.server.errors import RequestRejectedError
from orchestrator.services.server.upload_reports import UploadReport, build_upload_report
from orchestrator.web.dependencies import MAX_ROW_ID, Context, GroupLink, RowId, verify_group_link

router = APIRouter(prefix="/group/{token}", dependencies=[Depends(verify_group_link)])

_BINARY_SCHEMA = {"schema": {"type": "string", "format": "binary"}}
_UPLOAD_BODY = {"required": True, "content": {"application/octet-stream": _BINARY_SCHEMA}}


def _limit_action_rate(request: Request, link: GroupLink) -> None:
    request.app.state.action_limiter.record_event(link.group)


_RATE_LIMIT = [Depends(_limit_action_rate)]


@router.get("", response_class=HTMLResponse)
def get_group_page(
    context: Context,
    link: GroupLink,
    game: str | None = None,
    game_count: Annotated[
        int, Query(ge=1, le=group_pages.MAX_GAME_COUNT)
    ] = group_pages.DEFAULT_GAME_COUNT,
) -> str:
    return group_pages.render_group_page(context, link, game, game_count)


@router.post(
    "/uploads", status_code=HTTPStatus.ACCEPTED, openapi_extra={"requestBody": _UPLOAD_BODY}
)
async def create_upload(
    request: Request, context: Context, link: GroupLink, game: str, filename: str
) -> UploadReport:
    """Upload an archive or a source file as the request's body. 202 means that it is saved."""
    declared_byte_count = int(request.headers.get("content-length", 0))
    game_name = await run_in_threadpool(
        uploads.check_admission, context, game, link.group, filename, declared_byte_count
    )
    request.app.state.upload_limiter.record_event(link.group)
    incoming = uploads.IncomingUpload(context, link, game_name, filename, request.state.began_at)
    try:
        await _receive_body(request, incoming)
        upload = await run_in_threadpool(incoming.commit)
    finally:
        incoming.close()
    return await run_in_threadpool(build_upload_report, context, upload)


async def _receive_body(request: Request, incoming: uploads.IncomingUpload) -> None:
    chunks = request.stream()
    try:
        while data := await asyncio.wait_for(anext(chunks, b""), incoming.get_remaining_seconds()):
            await run_in_threadpool(incoming.append_bytes, data)
    except (ClientDisconnect, TimeoutError):
        message = "The upload was too slow, so nothing was saved. Try another connection."
        raise RequestRejectedError(HTTPStatus.REQUEST_TIMEOUT, message) from None


@router.get("/uploads/{upload_id}")
def get_upload_report(context: Context, link: GroupLink, upload_id: RowId) -> UploadReport:
    return build_upload_report(context, uploads.get_upload(context, link.group, upload_id))


@router.get("/uploads/{upload_id}/log", response_class=HTMLResponse)
def get_upload_log(context: Context, link: GroupLink, upload_id: RowId) -> str:
    return group_pages.render_upload_log(context, link.group, upload_id)


@router.get("/uploads/{upload_id}/replay", response_class=HTMLResponse, dependencies=_RATE_LIMIT)
def get_upload_replay(context: Context, link: GroupLink, upload_id: RowId) -> str:
    return group_pages.render_upload_replay(context, link.group, upload_id)


@router.post(
    "/uploads/{upload_id}/retry", status_code=HTTPStatus.NO_CONTENT, dependencies=_RATE_LIMIT
)
def retry_upload(context: Context, link: GroupLink, upload_id: RowId) -> None:
    uploads.retry_upload(context, link.group, upload_id)


@router.get(
    "/versions/{game}/{number}",
    response_class=Response,
    responses={200: {"content": {"application/zip": _BINARY_SCHEMA}}},
    dependencies=_RATE_LIMIT,
)
def download_version(context: Context, link: GroupLink, game: str, number: RowId) -> Response:
    archive = versions.export_version(context, link.group, game, number)
    headers = {"Content-Disposition": f'attachment; filename="version-{number}.zip"'}
    return Response(archive, media_type="application/zip", headers=headers)


@router.post(
    "/versions/{game}/{number}/activate",
    status_code=HTTPStatus.NO_CONTENT,
    dependencies=_RATE_LIMIT,
)
def activate_version(context: Context, link: GroupLink, game: str, number: RowId) -> None:
    versions.activate_version(context, link.group, game, number)


@router.post("/games", status_code=HTTPStatus.NO_CONTENT, dependencies=_RATE_LIMIT)
def request_game(
    context: Context,
    link: GroupLink,
    game: str,
    opponent: str,
    version: Annotated[int, Query(ge=0, le=MAX_ROW_ID, description="0 is the active one.")] = 0,
    role: str | None = None,
) -> None:
    """Request an unranked game."""
    practice.request_game(context, link.group, game, opponent, version or None, role)


@router.get("/games/{game_id}/log", response_class=HTMLResponse)
def get_game_log(context: Context, link: GroupLink, game_id: str) -> str:
    return group_pages.render_game_log(context, link.group, game_id)


@router.get("/games/{game_id}/replay", response_class=HTMLResponse, dependencies=_RATE_LIMIT)
def get_game_replay(context: Context, link: GroupLink, game_id: str) -> str:
    return group_pages.render_game_replay(context, link.group, game_id)

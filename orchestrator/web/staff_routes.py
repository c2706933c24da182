"""The routes under staff's link."""

from http import HTTPStatus

from fastapi import APIRouter, Depends
from fastapi.responses import HTMLResponse

from orchestrator.services.server import board_view, links, staff_pages
from orchestrator.web.dependencies import Context, StaffLink, verify_staff_link

router = APIRouter(prefix="/staff/{token}", dependencies=[Depends(verify_staff_link)])


@router.get("", response_class=HTMLResponse)
def get_staff_page(context: Context, link: StaffLink) -> str:
    return staff_pages.render_staff_page(context, link)


@router.get("/board", response_class=HTMLResponse)
def get_staff_board(context: Context) -> str:
    return staff_pages.render_board_page(context, is_staff=True)


@router.post("/freeze", status_code=HTTPStatus.NO_CONTENT)
def set_board_frozen(context: Context, is_frozen: bool) -> None:
    board_view.set_board_frozen(context, is_frozen)


@router.post("/revoke")
def revoke_link(context: Context, audience: links.Audience, group: str = "") -> dict[str, str]:
    """Revoke a link, and return the `path` of its replacement."""
    return {"path": links.revoke_link(context, audience, group).path}

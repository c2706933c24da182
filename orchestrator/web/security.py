"""Rejects cross-site changes, and adds the security headers to every response."""

import time
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_RESPONSE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",  # each page adds its own policy
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}


def _is_cross_site(headers: Headers) -> bool:
    """Return whether a browser sent the request for a page of another origin."""
    if (site := headers.get("sec-fetch-site")) is not None:
        return site not in ("same-origin", "none")
    origin = headers.get("origin")  # browsers omit Sec-Fetch-Site on plain HTTP
    return origin is not None and origin.partition("://")[2] != headers.get("host")


class SecurityMiddleware:
    """Also records `request.state.began_at`, before the request waits for any thread."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        app = self._app
        scope.setdefault("state", {})["began_at"] = time.time()
        if scope["method"] not in ("GET", "HEAD") and _is_cross_site(Headers(scope=scope)):
            detail = "Requests from other sites are rejected."
            app = JSONResponse({"detail": detail}, HTTPStatus.FORBIDDEN)
        await app(scope, receive, send_with_headers)

"""Who may reach the page: only a browser on this machine that has been given the token."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skerry.web.uploads import MOST_BYTES, TOO_LARGE

_FORM_BYTES = 10_000  # What a form adds to its file.


class Guard:
    """Stands before every request and socket. An address has a token, and then a cookie serves.

    The `token` is printed, and lasts. The `first_token` is for the browser's command line, which
    other users can read, so it works once. The cookie is neither, since it goes to every port.
    """

    def __init__(self, app: ASGIApp, port: int, token: str, first_token: str | None) -> None:
        self.app = app
        self._token = token
        self._first_token = first_token
        self._session = secrets.token_urlsafe(24)
        self._cookie = f"skerry-{port}"  # A browser sends a host's cookies to all of its ports.
        self._hosts = [f"{host}:{port}".removesuffix(":80") for host in ("127.0.0.1", "localhost")]
        sockets = " ".join(f"ws://{host}" for host in self._hosts)
        self._headers = {
            "Set-Cookie": f"{self._cookie}={self._session}; Path=/; HttpOnly; SameSite=Strict",
            "Content-Security-Policy": (
                f"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob: {sockets}; "
                "object-src 'none'; frame-ancestors 'none'"
            ),
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await refusal(scope, receive, send)

    def _admits(self, connection: HTTPConnection) -> bool:
        given = connection.query_params.get("token", "")
        if self._first_token and _is_same(given, self._first_token):
            self._first_token = None
            return True
        cookie = connection.cookies.get(self._cookie, "")
        return _is_same(given, self._token) or _is_same(cookie, self._session)

    def _refusal(self, connection: HTTPConnection) -> PlainTextResponse | None:
        headers = connection.headers
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse("Skerry serves only its own page, on this computer.", 403)
        if not self._admits(connection):
            return PlainTextResponse("Open the whole address that skerry serve printed.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > MOST_BYTES + _FORM_BYTES:
            return PlainTextResponse(TOO_LARGE, 413)
        return None


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())

"""Lets in only requests that carry the token and come from our own pages."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is the path's first part. A cookie would go to every port of the host."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        refusal = self._refusal(scope)
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers, given = Headers(scope=scope), [*scope["path"].split("/"), ""][1]
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return "Open the address that `nyc3dgeo serve` printed. It is new at each start."
        is_ours = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        is_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        origin = headers.get("origin")
        if (origin and urlsplit(origin).netloc != headers.get("host")) or not (is_ours or is_link):
            return "Another site's page may not use this server."
        return None

"""What every request must pass before its body is read, and the headers that every reply carries."""

import re
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamproc.errors import UserError
from streamproc.web.sessions import Sessions
from streamproc.web.visit import failure, sign_in_first, token_of

MAX_UPLOAD_BYTES = 250_000_000
MAX_FORM_BYTES = 1_000_000

_LOOPBACK = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_OPEN_TO_ALL = re.compile(r"/sign-in|/api/session|/static/[\w.]+")
_UPLOAD = re.compile(r"(/api)?/reviews/[^/]+/(imports|sources/[^/]+/replace)")
_RELAYED = re.compile(r"forwarded|x-forwarded-.+|x-real-ip|via")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


def is_loopback(host: str) -> bool:
    return host == "::1" or bool(_LOOPBACK.fullmatch(host))


@dataclass
class Guard:
    app: ASGIApp
    sessions: Sessions | None
    """Without sign-in, only this computer is served."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        request.state.user = None
        try:
            request.state.user = self.sessions.holder(token_of(request)) if self.sessions else None
        except UserError as error:  # the app's own handlers are not reached from here
            return failure(request, 503, str(error))
        # A site whose name was pointed at this computer would otherwise be taken for the desk's own pages.
        if not self.sessions and (not is_loopback(headers.get("host", "")) or _is_relayed(request)):
            return failure(request, 403, "This desk answers only at localhost. To share it, serve it with sign-in.")
        if request.method not in ("GET", "HEAD") and _is_from_another_site(request):
            return failure(request, 403, "This request came from another site, so it was refused.")
        if self.sessions and not request.state.user and not _OPEN_TO_ALL.fullmatch(path):
            return sign_in_first(request)
        if "transfer-encoding" in headers:
            return failure(request, 411, "Send the request with a Content-Length.")
        limit = MAX_UPLOAD_BYTES if _UPLOAD.fullmatch(path) else MAX_FORM_BYTES
        if int(headers.get("content-length", 0)) > limit:
            return failure(request, 413, f"That is more than {limit // 10**6} MB. Split it, or compress it with gzip.")
        return None


def _is_relayed(request: Request) -> bool:
    """A proxy may rewrite Host to this computer's. One that adds no header, as nginx can, speaks HTTP/1.0."""
    return request.scope["http_version"] == "1.0" or any(map(_RELAYED.fullmatch, request.headers))


def _is_from_another_site(request: Request) -> bool:
    """A program that is no browser sends neither header, and has no cookies that a site could borrow."""
    origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site", "none")
    is_foreign = origin is not None and origin.partition("://")[2] != request.headers.get("host")
    return is_foreign or site not in ("same-origin", "none")

"""What every request must pass before a route sees it, and what every response carries."""

import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nosos.server.access import Access
from nosos.server.questions import MAX_BODY_BYTES
from nosos.server.replies import refusal

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = Headers(
    {
        "content-security-policy": POLICY,
        "cache-control": "no-store",
        "cross-origin-resource-policy": "same-origin",
        "referrer-policy": "no-referrer",
        "x-content-type-options": "nosniff",
    }
).raw
_JSON = re.compile(r"application/([\w.-]+\+)?json\s*(;|$)", re.IGNORECASE)
_TOO_LARGE = f"The request is over the limit of {MAX_BODY_BYTES // 10**6} MB. Send fewer notes at a time."


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access
    public_paths: frozenset[str]  # these need no token
    say: Callable[[str], None]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            self._admit(scope)
            await self.app(scope, _limited(receive), send_with_headers)
        except HTTPException as error:
            await refusal(error.status_code, error.detail, error.headers)(scope, receive, send_with_headers)
        except Exception as error:
            # The message of an error that nobody foresaw could quote a note.
            traceback.print_tb(error.__traceback__)
            self.say(f"A request failed with {type(error).__name__}. Please report the lines above.")
            fault = refusal(500, "This is a fault in nosos. The server's log shows where.")
            await fault(scope, receive, send_with_headers)

    def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        self.access.admit(scope["path"], headers, is_public=scope["path"] in self.public_paths)
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        # Another site's page can post a form here, but not JSON.
        if scope["method"] == "POST" and not _JSON.match(headers.get("content-type", "")):
            raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")


def _limited(receive: Receive) -> Receive:
    """A chunked body states no length, so it is counted as it comes."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return counting

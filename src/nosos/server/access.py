"""Who may call the server."""

import hmac
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from nosos.runtime.errors import NososError
from nosos.server.client_keys import ClientKeys, Untrusted

_HOST = re.compile(r"\[(?P<address>[^\]]+)\](:\d+)?|(?P<name>[^:]+)(:\d+)?")
_ORIGIN = re.compile(r"(https?)://([a-z\d._-]+|\[[a-f\d:]+\])(:\d+)?/?")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


@dataclass(frozen=True)
class Access:
    token: str | None = None
    client_keys: ClientKeys | None = None  # these open the CDS Hooks routes, and no others
    public_url: str | None = None  # where clients reach the server, if a proxy changes the host or path
    origins: tuple[str, ...] = ()  # the web sites whose pages may call it
    learns: bool = False  # whether those who have the token may give feedback

    def admit(self, path: str, headers: Headers, is_public: bool) -> None:
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        bearer, host = bearer if scheme.lower() == "bearer" else "", headers.get("host", "")
        if self.token and (is_public or hmac.compare_digest(bearer.encode(), self.token.encode())):
            return
        if self.client_keys and path.startswith("/cds-services"):
            roots = [self.public_url] if self.public_url else [f"https://{host}", f"http://{host}"]
            try:
                self.client_keys.verify(bearer, [root.rstrip("/") + path for root in roots])
            except Untrusted as cause:
                message = f"The JWT is refused: {cause}." if bearer else "Send Authorization: Bearer JWT."
                raise HTTPException(401, message, _CHALLENGE) from None
        elif self.token:
            message = "Send the server's token in the header Authorization: Bearer TOKEN."
            raise HTTPException(401, message, _CHALLENGE)
        # A web site can point its own name at loopback, and so reach us through a visitor's browser.
        elif not ((found := _HOST.fullmatch(host)) and is_loopback(found["address"] or found["name"])):
            raise HTTPException(400, "Without NOSOS_TOKEN, this server answers only to localhost.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def origin_of(url: str) -> str:
    """As a browser writes it in the Origin header."""
    if not _ORIGIN.fullmatch(url.lower()):
        raise NososError(f"{url!r} is not an origin. Name one site, with no path, as in https://ehr.example")
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc}".removesuffix(":443" if parts.scheme == "https" else ":80")

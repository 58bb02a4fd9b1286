"""From an address to a running server."""

import asyncio.constants
import gc
import re
import socket
import ssl
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from nosos.runtime.errors import NososError
from nosos.server.access import Access, is_loopback
from nosos.server.app import create_app
from nosos.server.connection import PATIENCE_SECONDS, Connection
from nosos.server.feedback import prepare_to_learn
from nosos.server.served import Follower

SHORTEST_TOKEN = 16
_MAKE_TOKEN = 'To make one: python -c "import secrets; print(secrets.token_urlsafe())"'
SHUTDOWN_SECONDS = 5  # for the requests in hand, once the server is told to stop


def serve(
    path: Path,
    host: str,
    port: int,
    access: Access,
    certificate: Path | None,
    key: Path | None,
    say: Callable[[str], None],
) -> None:
    """Returns when the server is interrupted."""
    _check_certificate(certificate, key)
    if access.learns and not access.token:
        raise NososError(
            f"--learn lets callers change the model, so set NOSOS_TOKEN to a secret. {_MAKE_TOKEN}"
        )
    with _bound(host, port, access.token) as listener:
        say(f"Preparing {path} ...")
        follower = Follower(path, say)
        if access.learns:
            prepare_to_learn(follower)
        config = configuration(create_app(follower, access, say), certificate, key)
        _keep_pauses_short()
        listener.listen(config.backlog)
        address, port = listener.getsockname()[:2]
        if not (is_loopback(address) or certificate):
            say("Notes and the token will cross the network unencrypted. Give --certificate and --key.")
        name = f"[{address}]" if ":" in address else address
        say(f"Serving at {'https' if certificate else 'http'}://{name}:{port}/ (Ctrl+C stops it)")
        with follower.following(), suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def configuration(app: FastAPI, certificate: Path | None = None, key: Path | None = None) -> uvicorn.Config:
    asyncio.constants.SSL_HANDSHAKE_TIMEOUT = PATIENCE_SECONDS  # uvicorn has no setting for it
    return uvicorn.Config(
        app,
        http=Connection,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        ws="none",
        lifespan="off",
        access_log=False,  # a note could be in a query string
        log_level="error",
        proxy_headers=False,
        server_header=False,
        ssl_certfile=certificate,
        ssl_keyfile=key,
    )


def _bound(host: str, port: int, token: str | None) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NososError(f"There is no address called {host!r}. Check --host.") from None
    family, kind, protocol, _, address = min(found)  # IPv4 first
    _check_token(token, needed=not is_loopback(str(address[0])))
    listener = socket.socket(family, kind, protocol)
    if sys.platform != "win32":  # where it would let two servers share the port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise NososError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from None
    return listener


def _check_token(token: str | None, needed: bool) -> None:
    if needed and len(token or "") < SHORTEST_TOKEN:
        raise NososError(
            f"Other machines could reach that address, so set NOSOS_TOKEN to a secret of {SHORTEST_TOKEN} "
            f"characters or more. {_MAKE_TOKEN}"
        )
    if token and not re.fullmatch("[!-~]+", token):
        raise NososError("NOSOS_TOKEN travels in a header, so use only ASCII in it, with no spaces.")


def _check_certificate(certificate: Path | None, key: Path | None) -> None:
    if key and not certificate:
        raise NososError("--key needs --certificate.")
    try:
        if certificate:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
    except OSError:
        raise NososError("Give --certificate and --key as PEM files that belong together.") from None


def _keep_pauses_short() -> None:
    gc.freeze()  # else each full collection walks every imported library
    sys.setswitchinterval(0.0005)  # a quick request waits this long, many times over, on a slow one

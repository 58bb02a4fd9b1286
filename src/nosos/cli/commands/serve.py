"""nosos serve: the model behind a page, a JSON API and CDS Hooks."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from nosos.cli import options
from nosos.cli.output import say
from nosos.runtime.errors import needs_extra


def serve(
    model_file: options.ModelFile,
    host: Annotated[
        str, Option(metavar="H", help="Any address but loopback needs a secret in NOSOS_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="P", min=0, max=65535, help="0 takes any free port.")] = 8000,
    learn: Annotated[
        bool, Option("--learn", help="Learn the diagnoses that clinicians give. Needs NOSOS_TOKEN.")
    ] = False,
    certificate: Annotated[
        Path | None, Option(metavar="FILE", help="Serve HTTPS with this PEM file.")
    ] = None,
    key: Annotated[Path | None, Option(metavar="FILE", help="The certificate's private key.")] = None,
    jwks: Annotated[
        Path | None, Option(metavar="FILE", help="Accept CDS Hooks calls that these public keys have signed.")
    ] = None,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="With --jwks: the server's address, if a proxy changes it.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="Let this web site's pages call the server. Repeatable.")
    ] = None,
) -> None:
    """Serve a page, a JSON API and CDS Hooks, and move to the new model whenever MODEL changes."""
    os.environ["HF_HUB_OFFLINE"] = "1"  # a server fetches nothing, not even a model's encoder
    with needs_extra("server", "nosos serve"):
        from nosos.server import listening
        from nosos.server.access import Access, origin_of
        from nosos.server.client_keys import ClientKeys

    token, origins = os.environ.get("NOSOS_TOKEN") or None, tuple(map(origin_of, allow_origin or ()))
    access = Access(token, ClientKeys(jwks) if jwks else None, public_url, origins, learn)
    listening.serve(model_file, host, port, access, certificate, key, say)

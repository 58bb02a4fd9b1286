"""The JSON Web Token (JWT) with which a CDS Hooks client signs each call."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jwt

from nosos.runtime.errors import NososError

# The specification forbids unsigned tokens and shared secrets.
ALGORITHMS = [f"{family}{bits}" for family in ("ES", "RS", "PS") for bits in (256, 384, 512)] + ["EdDSA"]
CLOCK_SKEW_SECONDS = 30
_CAUSES = {
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "it is dated in the future",
    jwt.InvalidAudienceError: "its aud is not the URL that was called",
    jwt.MissingRequiredClaimError: "it lacks one of iss, aud, exp, iat and jti",
}


class Untrusted(Exception):
    """Why a JWT was refused, in words that quote none of it."""


class ClientKeys:
    """The public keys of the trusted clients. An address inside a JWT (`jku`) is never fetched."""

    def __init__(self, path: Path) -> None:
        try:
            given = [key for key in json.loads(path.read_bytes())["keys"] if key.get("use", "sig") == "sig"]
            self._keys = {key["kid"]: key for key in given if jwt.PyJWK(key)}
        except (ValueError, LookupError, TypeError, AttributeError, jwt.PyJWTError):
            self._keys = {}
        if not self._keys:
            raise NososError(f'{path} is not a JWK Set: {{"keys": [...]}}, with a "kid" in each signing key.')
        if any("d" in key or "k" in key for key in given):
            raise NososError(f"{path} holds a secret or private key. Give only the client's public keys.")
        self._used: dict[tuple[str, str], float] = {}  # each accepted token, and when it expires

    def verify(self, token: str, audiences: Sequence[str]) -> None:
        """Accept a token that one of the keys signed for one of these URLs, and only once."""
        try:
            claims = jwt.decode(
                token,
                self._key_for(jwt.get_unverified_header(token)),
                ALGORITHMS,
                {"require": ["iss", "aud", "exp", "iat", "jti"]},
                audience=audiences,
                leeway=CLOCK_SKEW_SECONDS,
            )
        except (jwt.PyJWTError, KeyError, TypeError, ValueError) as error:
            raise Untrusted(_CAUSES.get(type(error), "no key given to --jwks has signed it")) from None
        if (name := (str(claims["iss"]), str(claims["jti"]))) in self._used:
            raise Untrusted("its jti has been used before")
        self._used[name] = int(claims["exp"]) + CLOCK_SKEW_SECONDS
        if len(self._used) % 1000 == 0:
            self._used = {name: expiry for name, expiry in self._used.items() if expiry >= time.time()}

    def _key_for(self, header: dict[str, Any]) -> jwt.PyJWK:
        """A key that names no algorithm may be used with any that suits its type."""
        if header["alg"] not in ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        key = self._keys[header["kid"]]
        return jwt.PyJWK(key, key.get("alg", header["alg"]))

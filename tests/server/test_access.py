"""Signed CDS Hooks calls, and calls from other sites' pages."""

import json
import time
import uuid

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from nosos import NososError
from nosos.server.access import origin_of
from nosos.server.client_keys import ClientKeys, Untrusted

KEYS = {"ES384": ec.generate_private_key(ec.SECP384R1()), "RS384": rsa.generate_private_key(65537, 2048)}
URL = "https://cds.example/cds-services"
CALL = {"hook": "patient-view", "hookInstance": "1", "context": {}, "prefetch": {"notes": None}}


def jwk(algorithm, key):
    return {**jwt.get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True), "kid": algorithm}


@pytest.fixture
def keys(tmp_path):
    public = [jwk(algorithm, key.public_key()) for algorithm, key in KEYS.items()]
    (tmp_path / "keys.json").write_text(json.dumps({"keys": public}))
    return ClientKeys(tmp_path / "keys.json")


def signed(aud=URL, algorithm="ES384", key=None, kid=None, **changes):
    now = int(time.time())
    claims = {
        "iss": "https://ehr.example",
        "aud": aud,
        "iat": now,
        "exp": now + 3000,
        "jti": str(uuid.uuid4()),
    }
    claims = {name: value for name, value in (claims | changes).items() if value is not None}
    key = key or (jwk(algorithm, KEYS[algorithm]) if algorithm in KEYS else None)
    return jwt.encode(claims, key and jwt.PyJWK(key, algorithm), algorithm, {"kid": kid or algorithm})


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.mark.parametrize("algorithm", KEYS)
def test_a_signed_token_is_accepted_once(keys, algorithm):
    keys.verify(token := signed(["https://other.example", URL], algorithm), [URL])
    with pytest.raises(Untrusted, match="used before"):
        keys.verify(token, [URL])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exp": 1000}, "expired"),
        ({"iat": 2**40}, "future"),
        ({"aud": URL + "/other"}, "aud"),
        *[({claim: None}, "lacks") for claim in ("iss", "aud", "exp", "iat", "jti")],
        ({"kid": "unknown"}, "no key"),
        ({"kid": "RS384"}, "no key"),
        ({"key": jwk("ES384", ec.generate_private_key(ec.SECP384R1()))}, "no key"),
        ({"algorithm": "none", "kid": "ES384"}, "no key"),
        ({"algorithm": "HS256", "key": jwk("HS256", "s" * 32), "kid": "RS384"}, "no key"),
    ],
)
def test_a_faulty_token_is_refused_with_its_cause(keys, changes, cause):
    with pytest.raises(Untrusted, match=cause):
        keys.verify(signed(**changes), [URL])


@pytest.mark.parametrize("token", [None, "open-sesame"])
def test_a_signature_opens_the_cds_routes_alone(serve, small, keys, token):
    server = serve(small, token, client_keys=keys)
    service, client = f"{server.url}/cds-services/nosos-differential", server.client
    assert client.post(service, json=CALL, headers=bearer(signed(service))).json() == {"cards": []}
    assert client.get("/cds-services", headers={**bearer(signed()), "host": "cds.example"}).is_success
    for headers in ({}, bearer("a.b.c"), bearer(signed(f"{server.url}/cds-services"))):
        assert client.post(service, json=CALL, headers=headers).status_code == 401
    assert client.get("/cds-services", headers=bearer("open-sesame")).is_success == bool(token)
    other = client.get(
        "/v1/model", headers={**bearer(signed("https://cds.example/v1/model")), "host": "cds.example"}
    )
    assert other.is_client_error


def test_behind_a_proxy_the_audience_is_the_public_url(serve, small, keys):
    server = serve(small, client_keys=keys, public_url="https://ward.example/nosos/")
    for root, status in ("https://ward.example/nosos", 200), (server.url, 401):
        assert (
            server.client.get("/cds-services", headers=bearer(signed(f"{root}/cds-services"))).status_code
            == status
        )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("not JSON", "not a JWK Set"),
        ({"keys": []}, "not a JWK Set"),
        ({"keys": [{"kty": "EC", "kid": "a"}]}, "not a JWK Set"),
        ({"keys": [{"kty": "oct", "k": "c2VjcmV0", "kid": "a"}]}, "secret or private"),
        ({"keys": [jwk("ES384", KEYS["ES384"])]}, "secret or private"),
    ],
)
def test_a_wrong_key_file_is_named(tmp_path, content, cause):
    (tmp_path / "keys.json").write_text(json.dumps(content))
    with pytest.raises(NososError, match=cause):
        ClientKeys(tmp_path / "keys.json")


def test_preflights_are_answered_for_the_allowed_origins_only(serve, small):
    client = serve(small, "open-sesame", origins=(origin_of("https://EHR.example:443/"),)).client
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization,content-type",
    }
    for origin, allowed in ("https://ehr.example", True), ("https://ehr.example.org", False), ("null", False):
        preflight = client.options("/cds-services/nosos-differential", headers={"origin": origin, **asking})
        refusal = client.get("/cds-services", headers={"origin": origin})
        assert (preflight.is_success, refusal.status_code) == (allowed, 401)
        for reply in preflight, refusal:
            assert reply.headers.get("access-control-allow-origin") == (origin if allowed else None)

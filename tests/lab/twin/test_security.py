"""TLS, logins and roles."""

import grpc
import pytest

from railwright.lab.twin import Security
from railwright.lab.twin.pki import Authority
from tests.lab.twin.client import connect, failure, serving
from tests.lab.twin.leaf import grant, leaf

AUTHORITY = Authority()
SWITCH = AUTHORITY.issue("leaf")
MUTUAL = Security(
    SWITCH,
    client_ca=AUTHORITY.certificate,
    roles={
        "writer": "gnmi_config_db_readwrite",
        "reader": "gnmi_config_db_readonly",
        "barred": "gnmi_config_db_noaccess",
    },
)


def credentials(identity=None, trusting=AUTHORITY):
    own = (identity.key, identity.certificate) if identity else ()
    return grpc.ssl_channel_credentials(trusting.certificate, *own)


async def outcomes(security, channel_credentials, metadata=(), config=None, version="202605"):
    """How a Get and a Set end."""
    async with (
        serving(config, version, security=security) as (server, _),
        connect(server.address("leaf"), channel_credentials, metadata) as client,
    ):
        codes = []
        for call in (client.get, lambda: client.set(grant(1))):
            try:
                await call()
                codes.append("OK")
            except grpc.aio.AioRpcError as error:
                codes.append(error.code().name)
        assert server.switches["leaf"].moves == (codes[1] == "OK")
        return codes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("writer", ["OK", "OK"]),
        ("reader", ["OK", "UNKNOWN"]),
        ("barred", ["UNKNOWN", "UNKNOWN"]),
        ("unlisted", ["UNAUTHENTICATED", "UNAUTHENTICATED"]),
    ],
)
async def test_a_certificates_role_decides(name, expected):
    assert await outcomes(MUTUAL, credentials(AUTHORITY.issue(name))) == expected


async def test_a_role_may_come_from_the_switchs_own_table():
    config = leaf() | {"GNMI_CLIENT_CERT": {"site": {"role": ["gnmi_config_db_readwrite"]}}}
    assert await outcomes(MUTUAL, credentials(AUTHORITY.issue("site")), (), config) == ["OK", "OK"]


async def test_a_reader_is_told_why_it_cannot_write():
    async with (
        serving(security=MUTUAL) as (server, _),
        connect(server.address("leaf"), credentials(AUTHORITY.issue("reader"))) as client,
    ):
        _, details = await failure(client.set(grant(1)))
    assert details.startswith("reader does not have access, target gnmi_config_db, role ")


@pytest.mark.parametrize(
    "channel_credentials",
    [
        None,
        credentials(),
        credentials(Authority().issue("writer")),
        credentials(AUTHORITY.issue("writer"), trusting=Authority()),
    ],
    ids=["plaintext", "no certificate", "another authority's certificate", "untrusted server"],
)
async def test_the_handshake_needs_trust_both_ways(channel_credentials):
    assert await outcomes(MUTUAL, channel_credentials) == ["UNAVAILABLE"] * 2


@pytest.mark.parametrize(("password", "expected"), [("right", "OK"), ("wrong", "UNAUTHENTICATED")])
async def test_a_password(password, expected):
    security = Security(SWITCH, username="admin", password="right")
    metadata = (("username", "admin"), ("password", password))
    assert await outcomes(security, credentials(), metadata) == [expected] * 2


async def test_tls_alone_admits_anyone():
    assert await outcomes(Security(SWITCH), credentials()) == ["OK", "OK"]


CERTS = {"server_crt": "/a.cer", "server_key": "/a.key", "ca_crt": "/ca.cer"}
EVERYTHING = Security(SWITCH, MUTUAL.client_ca, MUTUAL.roles, "admin", "right")
PASSWORD = (("username", "admin"), ("password", "right"))


def configured(certs=CERTS, **fields):
    return leaf() | {
        "GNMI": {"gnmi": {"port": "8080", **fields}} | ({"certs": certs} if certs else {})
    }


async def test_plaintext_checks_no_login_whatever_user_auth_says():
    config = configured(None, user_auth="password")
    assert await outcomes(EVERYTHING, None, (), config) == ["OK", "OK"]


@pytest.mark.parametrize(
    ("version", "config", "metadata", "expected"),
    [
        ("202505", configured(client_auth="false"), (), "OK"),
        ("202511", configured(client_auth="false"), PASSWORD, "UNAUTHENTICATED"),
        ("202605", configured(client_auth="false"), PASSWORD, "UNAUTHENTICATED"),
        ("202605", configured(user_auth="password"), PASSWORD, "UNAVAILABLE"),
        ("202605", configured(user_auth="password", client_auth="false"), PASSWORD, "OK"),
        ("202505", configured(user_auth="password", client_auth="false"), (), "UNAUTHENTICATED"),
    ],
)
async def test_each_release_s_defaults_for_a_client_with_no_certificate(
    version, config, metadata, expected
):
    assert await outcomes(EVERYTHING, credentials(), metadata, config, version) == [expected] * 2


async def test_a_server_with_no_ca_crt_never_starts():
    certs = {field: path for field, path in CERTS.items() if field != "ca_crt"}
    config = configured(certs, user_auth="password", client_auth="false")
    assert await outcomes(EVERYTHING, credentials(), PASSWORD, config) == ["UNAVAILABLE"] * 2


async def test_only_the_one_login_that_user_auth_names_counts():
    writer = credentials(AUTHORITY.issue("writer"))
    assert await outcomes(EVERYTHING, writer, (), configured()) == ["OK", "OK"]
    refused = await outcomes(EVERYTHING, writer, (), configured(user_auth="password"))
    assert refused == ["UNAUTHENTICATED"] * 2

"""`doctor` finds out whether gNMI takes writes with no login."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from grpc import StatusCode

from railwright.cli.doctor.checks import examine
from railwright.compiler.markers import INERT
from railwright.configdb.patch import Op
from railwright.lab.twin import Security, TwinServer, TwinSwitch
from railwright.lab.twin.gnmi import wire
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.pki import Authority
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from tests.fabrics import clos, load, rendered, spec_of

LEAF = "leaf-0-0"
AUTHORITY = Authority()
SERVER, CLIENT = AUTHORITY.issue("twin"), AUTHORITY.issue("railwright")
SECURITIES = {
    "stock": None,
    "tls": Security(SERVER),
    "password": Security(SERVER, username="admin", password="hunter2"),
    "certificate": Security(SERVER, AUTHORITY.certificate, {"railwright": "gnmi_config_db_readwrite"}),
}  # fmt: skip
LOGIN = {
    "ca.crt": AUTHORITY.certificate.decode(),
    "tls.crt": CLIENT.certificate.decode(),
    "tls.key": CLIENT.key.decode(),
    "username": "admin",
    "password": "hunter2",
}


@asynccontextmanager
async def switch(security, transport="TLS", gnmi=None, **metadata):
    """An operator manages it, so `doctor` sends it no Set to CONFIG_DB."""
    name = {"namespace": "railwright-system", "name": "login"}
    documents = clos(1, rails=1, spines=0, credentials={"secretRef": name})
    config = rendered(documents)[LEAF]
    config["SCHEDULER"]["RW_OPERATOR"] = INERT
    config["DEVICE_METADATA"]["localhost"] |= metadata
    config |= {"GNMI": gnmi} if gnmi else {}
    async with TwinServer([TwinSwitch(LEAF, config, "202605")], security=SECURITIES[security]) as s:
        place = {"address": "127.0.0.1", "port": s.ports[LEAF], "transport": transport}
        spec_of(documents, LEAF)["management"] = place
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": name, "stringData": LOGIN}
        yield s, load([*documents, secret])


async def login_of(inputs):
    checks = (await examine(inputs))[LEAF]
    (check,) = (check for check in checks if check.name == "gnmi-login")
    return check


@pytest.mark.parametrize(
    ("security", "transport", "status", "said"),
    [
        ("stock", "InsecurePlaintext", "failed", "user_auth=cert"),
        ("stock", "TLS", "failed", "with no login"),
        ("tls", "TLS", "failed", "with no login"),
        ("tls", "InsecureSkipVerify", "failed", "with no login"),
        ("tls", "InsecurePlaintext", "failed", "with no login"),
        ("password", "TLS", "ok", "refuses a Set"),
        ("password", "InsecurePlaintext", "ok", "refuses a Set"),
        ("certificate", "TLS", "ok", "no client certificate"),
        ("certificate", "InsecurePlaintext", "note", "takes no connection"),
    ],
)
async def test_the_switchs_own_answer_decides(security, transport, status, said):
    async with switch(security, transport) as (server, inputs):
        twin = server.switches[LEAF]
        before = twin.config, twin.saved
        check = await login_of(inputs)
        assert (check.status, said in check.message) == (status, True), check
        assert ((twin.config, twin.saved), twin.sets) == (before, 0)


async def test_a_server_that_takes_no_set_passes():
    async with switch("tls") as (server, inputs):
        server.faults[LEAF].read_only = True
        assert (await login_of(inputs))[1:] == ("ok", "it takes no Set from anyone")


@pytest.mark.parametrize(
    ("code", "said", "status"),
    [
        (StatusCode.UNIMPLEMENTED, "GNMI native write is disabled", "failed"),
        (StatusCode.NOT_FOUND, "a vendor's own words", "warning"),
    ],
)
async def test_another_refusal_does_not_pass_for_a_login(monkeypatch, code, said, status):
    def refuse(_):
        raise Rejected(code, said)

    monkeypatch.setattr(wire, "decode_set", refuse)
    async with switch("tls") as (_, inputs):
        assert (await login_of(inputs)).status == status


@pytest.mark.parametrize(("security", "status"), [("password", "warning"), ("certificate", "ok")])
async def test_a_password_is_not_enough_where_writes_come_before_it(security, status):
    async with switch(security, hwsku="Cisco-8102-C64") as (_, inputs):
        assert (await login_of(inputs)).status == status


async def test_a_set_in_flight_is_left_alone():
    async with switch("stock", "InsecurePlaintext") as (server, inputs):
        twin = server.switches[LEAF]
        writer = GnmiClient(inputs.topologies["f"].switches[LEAF].spec.management, Credentials())
        hold = server.faults[LEAF].hold_next(after_moves=0)
        writing = asyncio.create_task(writer.write([Op("add", ("SCHEDULER", "theirs"), INERT)]))
        await hold.reached.wait()
        assert (await login_of(inputs)).status == "failed"
        hold.release()
        await writing
        await writer.close()
        assert (twin.config["SCHEDULER"]["theirs"], twin.sets) == (INERT, 1)


CERTS = {"server_crt": "/a.cer", "server_key": "/a.key", "ca_crt": "/ca.cer"}
AS_DOCUMENTED = {"port": "8080", "user_auth": "password", "client_auth": "false"}


@pytest.mark.parametrize(
    ("security", "transport", "gnmi", "expected"),
    [
        ("password", "TLS", {"certs": CERTS, "gnmi": AS_DOCUMENTED}, None),
        ("password", "InsecurePlaintext", {"gnmi": AS_DOCUMENTED}, ("note", "not sent")),
        ("password", "InsecureSkipVerify", None, ("warning", "whoever answers")),
        ("certificate", "TLS", {"certs": CERTS, "gnmi": {"port": "1"}}, ("warning", "is unset")),
    ],
)
async def test_it_tells_what_becomes_of_the_password(security, transport, gnmi, expected):
    async with switch(security, transport, gnmi) as (_, inputs):
        checks = {check.name: check for check in (await examine(inputs))[LEAF]}
    assert checks["gnmi"].status == "ok"
    assert ("password" in checks) == bool(expected)
    if expected:
        assert checks["password"].status == expected[0]
        assert expected[1] in checks["password"].message


async def test_it_names_settings_with_which_the_server_would_not_start_again():
    async with switch("stock", "InsecurePlaintext") as (server, inputs):
        server.switches[LEAF].load(
            "GNMI", "certs", {"server_crt": "/a.cer", "server_key": "/a.key"}
        )
        checks = {check.name: check for check in (await examine(inputs))[LEAF]}
    assert "GNMI|certs has no ca_crt" in checks["gnmi-settings"].message

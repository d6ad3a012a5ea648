import base64
import traceback
from contextlib import asynccontextmanager

import grpc
import pytest

from railwright.api.switch import Management
from railwright.common.errors import UserError
from railwright.configdb.patch import Op
from railwright.lab.twin import Security, TwinServer, TwinSwitch
from railwright.lab.twin.gnmi import service
from railwright.lab.twin.pki import Authority
from railwright.sonic import channel
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.switch import SwitchError
from tests.fabrics import clos, rendered

CONFIGS = rendered(clos())
CA, STRANGER = Authority(), Authority("stranger")
SERVER, CLIENT = CA.issue("leaf"), CA.issue("writer")
MUTUAL = Security(SERVER, CA.certificate, {"writer": "gnmi_config_db_readwrite"})
LOGIN = Security(SERVER, username="admin", password="hunter2")
ADD = Op("add", ("SCHEDULER", "RW_X"), {"type": "STRICT"})


@asynccontextmanager
async def connected(
    security=None,
    credentials=None,
    *,
    switch="leaf-0-0",
    version="202605",
    management=(),
    twin=None,
    **options,
):
    twin = twin or TwinSwitch("s", CONFIGS[switch], version)
    async with TwinServer([twin], security=security) as server:
        transport = "TLS" if security else "InsecurePlaintext"
        settings = {
            "address": "127.0.0.1",
            "port": server.ports["s"],
            "transport": transport,
            **dict(management),
        }
        client = GnmiClient(
            Management.model_validate(settings), credentials or Credentials(), **options
        )
        try:
            yield client, server
        finally:
            await client.close()


@pytest.mark.parametrize("version", ["202505", "202511", "202605"])
async def test_it_reads_and_writes_keys_with_a_slash(version):
    async with connected(version=version) as (client, _):
        assert await client.read_config() == CONFIGS["leaf-0-0"]
        assert set((await client.read_acl_status()).values()) == {"Active"}
        await client.write([Op("remove", ("INTERFACE", "Ethernet0|10.128.0.0/31")), ADD])
        config = await client.read_config()
        assert "Ethernet0|10.128.0.0/31" not in config["INTERFACE"]
        assert config["SCHEDULER"]["RW_X"] == {"type": "STRICT"}


@pytest.mark.parametrize("version", ["202505", "202605"])
async def test_a_switch_with_no_acl_has_an_empty_status(version):
    async with connected(twin=TwinSwitch("s", {"PORT": {"Ethernet0": {}}}, version)) as (client, _):
        assert await client.read_acl_status() == {}


@pytest.mark.parametrize("version", ["202505", "202511", "202605"])
async def test_it_reads_other_databases_and_finds_the_absent_empty(version):
    async with connected(version=version) as (client, server):
        switch = server.switches["s"]
        ports = switch.read_database("APPL_DB")["PORT_TABLE"]
        ids = switch.read_database("COUNTERS_DB")["ACL_COUNTER_RULE_MAP"][""]
        assert await client.read_table("APPL_DB", "PORT_TABLE") == ports
        assert await client.read_entry("APPL_DB", "PORT_TABLE", "Ethernet0") == ports["Ethernet0"]
        assert await client.read_entry("COUNTERS_DB", "ACL_COUNTER_RULE_MAP") == ids
        assert await client.read_table("STATE_DB", "ABSENT") == {}
        assert await client.read_entry("APPL_DB", "PORT_TABLE", "absent") == {}
        assert await client.read_entry("COUNTERS_DB", "ABSENT") == {}


async def test_the_version_is_empty_if_untold_but_an_error_if_unreachable():
    async with connected() as (client, server):
        assert await client.read_version() == "202605.0-twin"
        server.switches["s"].build_version = None
        assert await client.read_version() == ""
        server.faults["s"].unreachable = True
        with pytest.raises(SwitchError, match="cannot reach"):
            await client.read_version()


ACCEPTED = {
    "TLS": (Security(SERVER), Credentials(ca=CA.certificate), {}),
    "mutual TLS": (
        MUTUAL,
        Credentials(ca=CA.certificate, certificate=CLIENT.certificate, key=CLIENT.key),
        {},
    ),
    "password": (LOGIN, Credentials("admin", "hunter2", CA.certificate), {}),
    "another name": (
        Security(CA.issue("x", hosts=["leaf.lab"])),
        Credentials(ca=CA.certificate),
        {"serverName": "leaf.lab"},
    ),
    "opted out": (
        Security(STRANGER.issue("x", hosts=["elsewhere"])),
        Credentials(),
        {"transport": "InsecureSkipVerify"},
    ),
}
REFUSED = {
    "no CA": (Security(SERVER), Credentials(), "CERTIFICATE_VERIFY_FAILED"),
    "wrong CA": (
        Security(SERVER),
        Credentials(ca=STRANGER.certificate),
        "CERTIFICATE_VERIFY_FAILED",
    ),
    "wrong name": (
        Security(CA.issue("x", hosts=["other"])),
        Credentials(ca=CA.certificate),
        "Hostname Verification",
    ),
    "no client certificate": (MUTUAL, Credentials(ca=CA.certificate), "cannot reach"),
    "wrong password": (LOGIN, Credentials("admin", "hunter3", CA.certificate), "refused the login"),
}


@pytest.mark.parametrize("case", ACCEPTED)
async def test_it_logs_in(case):
    security, credentials, management = ACCEPTED[case]
    async with connected(security, credentials, management=management) as (client, server):
        await client.write([ADD])
        assert server.switches["s"].moves == 1


@pytest.mark.parametrize("case", REFUSED)
async def test_it_is_refused(case):
    security, credentials, said = REFUSED[case]
    async with connected(security, credentials) as (client, server):
        with pytest.raises(SwitchError, match=said) as raised:
            await client.write([ADD])
        assert server.switches["s"].sets == 0
        assert "hunter" not in f"{raised.value} {credentials!r}"


async def test_tls_is_the_default_and_never_falls_back():
    assert Management(address="leaf").transport == "TLS"
    async with connected(management={"transport": "TLS"}) as (client, _):
        with pytest.raises(SwitchError, match="cannot reach"):
            await client.read_config()


async def failure_of(client, ops):
    with pytest.raises(SwitchError) as raised:
        await client.write(ops)
    return raised.value


async def test_only_a_set_that_may_still_be_running_may_land():
    async with connected(set_seconds=0.2) as (client, server):
        faults = server.faults["s"]
        hold = faults.hold_next()
        assert (await failure_of(client, [ADD])).may_land
        hold.release()
        await server.settle()
    async with connected() as (client, server):
        faults = server.faults["s"]
        assert not (
            await failure_of(client, [Op("add", ("SCHEDULER", "RW_Y"), {"type": "?"})])
        ).may_land
        faults.fail_next_after = 0
        assert not (await failure_of(client, [ADD])).may_land
        faults.time_out_next = True
        assert (await failure_of(client, [ADD])).may_land


async def test_a_refusal_does_not_quote_the_configuration():
    async with connected() as (client, _):
        error = await failure_of(
            client, [Op("replace", ("SCHEDULER", "RW_ABSENT"), {"type": "STRICT"})]
        )
        assert str(error).endswith("answered UNKNOWN: Invalid entry")


SECRET = "s3cr3t"
PEER = {"auth_password": SECRET, "asn": "1"}


def printed(error):
    return "".join(traceback.format_exception(error))


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        (Op("add", ("BGP_NEIGHBOR", "absent|10.9.9.9"), PEER), "Error: Failed validating patch"),
        (Op("add", ("PORT", "Ethernet0", "mtu"), SECRET), "Error: Failed validating patch"),
        (
            Op("add", ("MACSEC_PROFILE", "p"), {"primary_cak": SECRET}),
            "Error: Validate json patch: can't add /MACSEC_PROFILE/p: 'MACSEC_PROFILE' does not"
            " exist",
        ),
        (Op("replace", ("TACPLUS", "absent"), {}), "Invalid entry"),
        (Op("replace", ("RADIUS", "global"), {}), "Invalid database RADIUS"),
    ],
)
async def test_a_refusal_keeps_its_cause_and_quotes_no_secret(op, cause):
    twin = TwinSwitch("s", CONFIGS["leaf-0-0"] | {"TACPLUS": {"g": {"passkey": SECRET}}}, "202505")
    async with connected(twin=twin) as (client, _):
        error = await failure_of(client, [op])
    assert str(error).endswith(f"answered UNKNOWN: {cause}")
    assert SECRET not in printed(error)


@pytest.mark.parametrize(
    "said",
    [
        f"Error: Validate json patch: [] failed due to:member 'x' not found in {PEER}",
        f'Error: Data Loading Failed Value "{SECRET}" does not satisfy the constraint',
        f"Error: invalid value '{SECRET}'",
        f'Fail to parse "{SECRET}"',
        "no such login admin:hunter2",
    ],
)
async def test_other_ways_of_quoting_are_dropped_too(said, monkeypatch):
    async def refuse(*_):
        empty = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(grpc.StatusCode.UNKNOWN, empty, empty, said)

    client = GnmiClient(Management(address="127.0.0.1"), Credentials("admin", "hunter2"))
    monkeypatch.setattr(client, "_call", refuse)
    for call in (client.write([ADD]), client.read_config(), client.read_table("STATE_DB", "T")):
        with pytest.raises(SwitchError, match=said[:13]) as raised:
            await call
        assert SECRET not in printed(raised.value)
        assert "hunter2" not in printed(raised.value)


def test_credentials_come_alike_from_a_secret_and_from_the_environment(tmp_path):
    (tmp_path / "ca").write_bytes(CA.certificate)
    values = {"username": b"admin", "password": b"hunter2\n", "ca.crt": CA.certificate}
    secret = {
        "metadata": {"name": "s"},
        "data": {k: base64.b64encode(v).decode() for k, v in values.items()},
    }
    environment = {
        "RAILWRIGHT_USERNAME": "admin",
        "RAILWRIGHT_PASSWORD": "hunter2",
        "RAILWRIGHT_CA_FILE": str(tmp_path / "ca"),
    }
    assert (
        Credentials.from_secret(secret)
        == Credentials.from_environment(environment)
        == Credentials("admin", "hunter2", CA.certificate)
    )


@pytest.mark.parametrize(
    ("data", "said"),
    [
        ({"username": "admin"}, "username in Secret n/s and password in Secret n/s go together"),
        ({"username": "admin", "password": "pässword"}, "must be printable ASCII"),
        ({"ca.crt": "text"}, "ca.crt in Secret n/s is not usable"),
        ({"password": 1234}, "Secret n/s is malformed"),
    ],
)
def test_bad_credentials_are_named(data, said):
    with pytest.raises(UserError, match=said):
        Credentials.from_secret({"metadata": {"name": "s", "namespace": "n"}, "stringData": data})


@pytest.mark.parametrize(("said", "calls"), [("GOAWAY received: connection idle", 2), ("no", 1)])
async def test_only_a_read_that_crosses_an_idle_close_is_sent_again(said, calls, monkeypatch):
    sent = []

    async def refuse(method, *_):
        sent.append(method)
        empty = grpc.aio.Metadata()
        raise grpc.aio.AioRpcError(grpc.StatusCode.UNAVAILABLE, empty, empty, said)

    client = GnmiClient(Management(address="127.0.0.1"), Credentials())
    monkeypatch.setattr(client, "_call", refuse)
    for call in (client.read_config(), client.write([ADD])):
        with pytest.raises(SwitchError, match="cannot reach"):
            await call
    assert sent == ["Get"] * calls + ["Set"]


async def test_a_refusal_names_no_community():
    communities = {"SNMP_COMMUNITY": {"public": {"TYPE": "RO"}}}
    twin = TwinSwitch("s", CONFIGS["leaf-0-0"] | communities, "202505")
    async with connected(twin=twin) as (client, _):
        error = await failure_of(client, [Op("add", ("SNMP_COMMUNITY", "hunter2", "TYPE"), "RO")])
    assert str(error).endswith("'(hidden)' does not exist")
    assert "hunter2" not in printed(error)


@pytest.mark.parametrize(
    ("transport", "is_sent", "is_warned"),
    [("TLS", True, False), ("InsecureSkipVerify", True, True), ("InsecurePlaintext", False, False)],
)
async def test_where_the_password_goes(transport, is_sent, is_warned, monkeypatch, caplog):
    heard, receive = [], service.Service._call

    def listen(self, context, *arguments, **options):
        heard.extend(value for _, value in context.invocation_metadata())
        return receive(self, context, *arguments, **options)

    monkeypatch.setattr(service.Service, "_call", listen)
    channel._warn_once_of_exposure.cache_clear()
    login, security = Credentials("admin", "hunter2", CA.certificate), LOGIN if is_sent else None
    async with connected(security, login, management={"transport": transport}) as (client, _):
        await client.read_config()
        await client.write([ADD])
    assert ("hunter2" in heard) == is_sent
    assert caplog.text.count("the password goes to whoever answers") == is_warned


@pytest.mark.parametrize("role", ["gnmi_config_db_readonly", "gnmi_state_db_readonly"])
async def test_a_set_that_its_role_forbids_cannot_land_later(role):
    security = Security(SERVER, CA.certificate, {"writer": role})
    login = Credentials(ca=CA.certificate, certificate=CLIENT.certificate, key=CLIENT.key)
    async with connected(security, login) as (client, _):
        with pytest.raises(SwitchError, match="does not have") as raised:
            await client.write([ADD])
    assert not raised.value.may_land

"""The Python names that the last release's docs show, used as those docs describe them."""

import asyncio
from random import Random

import asyncssh
import pytest
import yaml
from nornir import InitNornir

from railwright.lab.twin import (
    Hold,
    Security,
    SetError,
    SetOps,
    TwinServer,
    TwinSwitch,
    parse_headroom_rows,
)
from railwright.lab.twin.pki import Authority
from railwright.lab.twin.ssh import Login, SshServer
from tests.released import documents

CONFIG = {"PORT": {"Ethernet0": {"lanes": "0", "speed": "400000", "admin_status": "up"}}}
ENABLE_PFC = SetOps(updates=[(("PORT_QOS_MAP", "Ethernet0"), {"pfc_enable": "3"})])


async def test_serving_a_switch():
    async with TwinServer([TwinSwitch("leaf1", CONFIG, "202605")]) as server:
        host, port = server.address("leaf1").split(":")
        _, writer = await asyncio.open_connection(host, port)
        writer.close()
        server.break_streams("leaf1")
        await server.settle()
    assert host == "127.0.0.1"


async def test_the_servers_options():
    authority = Authority()
    identity = authority.issue("leaf1")
    for security in (
        Security(identity),
        Security(identity, client_ca=authority.certificate, roles={"me": "gnmi_readwrite"}),
        Security(identity, username="admin", password="secret"),
    ):
        options = {"security": security, "delays": True, "time_scale": 0.1, "first_port": None}
        async with TwinServer([TwinSwitch("leaf1", CONFIG)], **options) as server:
            assert server.address("leaf1").startswith("127.0.0.1:")


async def test_the_servers_faults():
    async with TwinServer([TwinSwitch("leaf1", CONFIG)]) as server:
        faults = server.faults["leaf1"]
        assert (faults.fail_next_after, faults.restart_next_after) == (None, None)
        assert not any((faults.time_out_next, faults.unreachable, faults.silent, faults.read_only))
        assert faults.programming_lag == 0
        for hold in (faults.hold_next(), faults.hold_next(after_moves=1)):
            assert isinstance(hold, Hold)
            assert (hold.reached.is_set(), hold.finished.is_set()) == (False, False)
            hold.release()


def test_stepping_a_switch():
    switch = TwinSwitch("leaf1", CONFIG, record=True)
    shown, statuses = [], []
    switch.on_move = lambda *state: shown.append(state)
    switch.submit(ENABLE_PFC)
    while switch.step():
        statuses.append(switch.config["PORT"]["Ethernet0"]["admin_status"])
    assert (switch.moves, switch.flaps) == (3, ["Ethernet0"])
    assert ("down" in statuses, statuses[-1], len(shown)) == (True, "up", 3)
    assert switch.history[-1] == switch.config


def test_writing_saving_and_restarting():
    switch = TwinSwitch("leaf1", CONFIG)
    switch.set(ENABLE_PFC)
    after_set = switch.read_config()
    switch.apply_patch([{"op": "add", "path": "/PORT/Ethernet0/mtu", "value": "9100"}])
    switch.load(table="SCHEDULER", key="theirs", entry={"type": "STRICT"})
    assert switch.saved == after_set != switch.config
    switch.restart()
    assert switch.config == after_set
    switch.load("SCHEDULER", "theirs", {"type": "STRICT"})
    switch.save()
    assert "SCHEDULER" in switch.saved


def test_a_refused_set():
    with pytest.raises(SetError) as refusal:
        TwinSwitch("leaf1", CONFIG).set(ops=SetOps(updates=[(("PORT", "Ethernet0", "mtu"), "1")]))
    assert all((refusal.value.message, refusal.value.cause, refusal.value.reason))


def test_programming_the_asic_and_sending_packets():
    switch = TwinSwitch("leaf1", CONFIG, auto_program=False, acl_capacity=10)
    switch.load("ACL_TABLE", "T", {"type": "L3", "stage": "ingress", "ports": ["Ethernet0"]})
    switch.load("ACL_RULE", "T|R", {"PRIORITY": "1", "PACKET_ACTION": "DROP", "IP_PROTOCOL": "1"})
    ping = {"destination_ip": "10.0.0.1", "packets": 2, "header": {"IP_PROTOCOL": 1}}
    assert switch.send(port="Ethernet0", **ping)
    assert switch.program()
    switch.catch_up()
    assert not switch.send(port="Ethernet0", **ping)
    assert "T|R" in switch.programmed()["ACL_RULE"]
    assert switch.read_state()["ACL_RULE_TABLE"]["T|R"]["status"] == "Active"


def test_neighbours_links_and_sessions():
    routed = {
        "INTERFACE": {"Ethernet0": {}, "Ethernet0|10.0.0.0/31": {}},
        "BGP_NEIGHBOR": {"10.0.0.1": {"asn": "65001", "local_addr": "10.0.0.0"}},
    }
    switch = TwinSwitch("leaf1", CONFIG | routed)
    switch.hear(port="Ethernet0", ip="10.0.0.1")
    assert switch.read_database(name="APPL_DB")["NEIGH_TABLE"]
    switch.forget(ip="10.0.0.1")
    assert not switch.read_database("APPL_DB").get("NEIGH_TABLE")

    switch.lldp["Ethernet0"] = {"lldp_rem_sys_name": "node-0"}
    assert "Ethernet0" in switch.read_database("APPL_DB")["LLDP_ENTRY_TABLE"]

    assert "Established" in str(switch.read_database("STATE_DB")["NEIGH_STATE_TABLE"])
    switch.dead_sessions.add("10.0.0.1")
    assert "Established" not in str(switch.read_database("STATE_DB")["NEIGH_STATE_TABLE"])
    switch.dead_links.add("Ethernet0")
    assert switch.read_database("APPL_DB")["PORT_TABLE"]["Ethernet0"]["oper_status"] == "down"


def test_the_switchs_options():
    switch = TwinSwitch(
        "leaf1",
        CONFIG,
        shuffle=Random(0),
        headroom_rows=parse_headroom_rows("400000 5m 1248 2288 35776 0 2288"),
        build_version="202605.1",
        extra_tables=["VENDOR"],
        extra_hash_fields=["RDMA_BTH_DEST_QP"],
        capabilities={"ECMP_HASH_CAPABLE": "true"},
        max_headroom=4096,
    )
    switch.set(SetOps(updates=[(("VENDOR", "key"), {"field": "value"})]))
    state = switch.read_database("STATE_DB")
    assert "ECMP_HASH_CAPABLE" in str(state["SWITCH_CAPABILITY"])
    assert "4096" in str(state["BUFFER_MAX_PARAM_TABLE"])
    assert switch.build_version == "202605.1"


async def test_serving_ssh(tmp_path):
    key = asyncssh.generate_private_key("ssh-ed25519")
    login = Login(password="secret", public_key=key.export_public_key())
    async with (
        TwinServer([TwinSwitch("leaf1", CONFIG)]) as server,
        SshServer(server, login, yang_models=tmp_path) as ssh,
    ):
        async with asyncssh.connect(
            "127.0.0.1",
            ssh.ports["leaf1"],
            username="admin",
            client_keys=[key],
            known_hosts=ssh.known_hosts,
            agent_path=None,
            config=None,
        ) as connection:
            ssh.hang_up()
            await connection.wait_closed()
        await ssh.settle()
        machine = ssh.machines["leaf1"]
        assert machine.logins
        assert (machine.commands, machine.may_sudo) == ([], True)
        assert hasattr(machine, "files")
        assert hasattr(machine, "locks")


def test_the_nornir_inventory(tmp_path):
    (tmp_path / "fabric.yaml").write_text(yaml.safe_dump_all(documents("ipv4")))
    options = {"files": [str(tmp_path)], "fabric": "f", "kubeconfig": None}
    nornir = InitNornir(
        inventory={"plugin": "railwright", "options": options}, logging={"enabled": False}
    )
    assert {"leaf", "spine", "superspine"} <= {*nornir.inventory.groups}
    leaves = nornir.filter(role="Leaf", state="Active").inventory.hosts
    assert [*leaves] == ["leaf-0-0", "leaf-1-0"]
    assert {"role", "hwsku", "sonicVersion", "ports"} <= {*leaves["leaf-0-0"].data}
    assert "netmiko" in leaves["leaf-0-0"].connection_options

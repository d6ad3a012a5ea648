"""`lab test --spare`: it asks, keeps to its ports, and puts everything back."""

import asyncio
import io
import json
import os
import signal
from pathlib import Path

import pytest

from railwright.lab.twin import TwinServer, TwinSwitch
from railwright.planner.render import render
from tests.cli.conftest import RAILWRIGHT
from tests.lab.containers.conftest import verdicts
from tests.lab.containers.test_conformance import fabric
from tests.lab.containers.tools import Host

INERT = {"type": "DWRR", "weight": "1"}


@pytest.fixture
async def spare():
    [topology] = fabric()
    twin = TwinSwitch("spare", dict(render(topology, {}))["rail-0"], record=True)
    twin.dead_links.add("Ethernet12")  # Its uplink.
    async with TwinServer([twin]) as server:
        twin.found, twin.faults, twin.server = twin.config, server.faults["spare"], server
        twin.line = f"lab test --spare {server.address('spare')} --transport InsecurePlaintext"
        twin.test = f"{twin.line} --port Ethernet4 --port Ethernet8 --yes"
        yield twin


def on_set(twin, number, act):
    """Acts just before that Set arrives. The first only writes the token."""
    set_ = twin.sets + number

    def watch(_):
        if twin.sets == set_ - 1:
            twin.on_move = None
            act()

    twin.on_move = watch


def backups():
    return list(Path(".railwright").glob("*.json"))


async def test_it_keeps_to_the_named_ports_and_leaves_all_as_it_was(cli, tools, spare):
    for name, port in (("admin@a", "Ethernet4"), ("b", "Ethernet8")):
        tools.hosts[name] = Host()
        tools.hosts[name].cables["eth2"] = spare, port
    found = await cli(f"{spare.test} --host admin@a:eth2 --host b:eth2 -o json")
    # Ethernet0 shares that profile.
    why = "Ethernet4 has no such profile that only the named ports use"
    assert verdicts(found) == {
        "buffer-edit": ("skipped", why),
        "login-required": ("skipped", "a plaintext server checks no login"),
        "bgp-sessions": ("skipped", "it needs gNMI, and a known neighbour with a Managed underlay"),
        "lldp-names": ("skipped", "it needs a known link to another switch"),
    }
    assert spare.config == spare.saved == spare.found
    assert set(spare.flaps) == {"Ethernet4"}
    changed = {
        key
        for config in spare.history
        for table, rows in config.items()
        if rows is not spare.found.get(table)
        for key, entry in rows.items()
        if entry != spare.found.get(table, {}).get(key)
    }
    assert {key.partition("|")[0] for key in changed if "RW_TEST_" not in key} == {
        *("Ethernet4", "Ethernet8"),
        *("RW_ISOLATE", "RW_ISOLATE6"),
        "default",  # The route to a test's address in a VRF.
    }
    bound = {tuple(config["ACL_TABLE"]["RW_ISOLATE"]["ports"]) for config in spare.history}
    assert bound == {("Ethernet0", "Ethernet4", "Ethernet8"), ("Ethernet0",)}
    assert not any(host.addresses or host.routes for host in tools.hosts.values())
    assert backups() == []


async def test_it_writes_nothing_without_a_yes(cli, spare, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("\n"))
    said = await cli(f"{spare.line} --port Ethernet4", 1)
    assert "It takes Ethernet4 down and up" in said
    assert "Nothing was changed" in said
    assert spare.sets == 0


@pytest.mark.parametrize(
    ("table", "key", "entry", "refusal"),
    [
        ("SCHEDULER", "RW_OPERATOR", INERT, "An operator manages 127.0.0.1"),
        ("ACL_RULE", "RW_ISOLATE|RW_vision_0123456789ab", {"PRIORITY": "1"}, "rules of vision"),
        ("SCHEDULER", "RW_TEST_TOKEN_1", INERT, "from a test that is running or was killed"),
        ("PORT", "Ethernet8", None, "has no port Ethernet8"),
    ],
)
async def test_a_switch_that_is_no_spare_is_refused(cli, spare, table, key, entry, refusal):
    spare.load(table, key, entry)
    assert refusal in await cli(spare.test, 1)
    assert spare.sets == 0


async def test_a_switch_that_routes_for_a_fabric_is_refused_though_it_has_no_rules(cli, spare):
    spare.dead_links.clear()
    assert "has BGP sessions with" in await cli(spare.test, 1)
    assert spare.sets == 0


async def test_a_switch_whose_sessions_cannot_be_seen_is_no_spare(cli, spare):
    spare.dead_links.clear()
    spare.routes.advertised = dict.fromkeys(spare.sessions(), ())
    assert "which gNMI does not show" in await cli(spare.test, 1)
    assert spare.sets == 0


async def test_a_run_that_could_test_nothing_fails(cli, spare):
    assert not (await cli(f"{spare.test} --only in-ports-drop -o json", 1))["ok"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--spare leaf", "name each port"),
        ("--port Ethernet0", "go with --spare"),
        ("rails --spare leaf --port Ethernet0", "give one of"),
        (
            "--spare leaf --port Ethernet0 --port Ethernet4 --host a:eth1 --host me@a:eth2",
            "another machine",
        ),
        ("--spare leaf --port Ethernet0 --host=-oProxyCommand=x:eth1", "write --host like"),
        ("--release 202405", "--release is one of"),
    ],
)
async def test_options_that_do_not_go_together_are_usage_errors(cli, options, words):
    assert words in await cli(f"lab test {options}", 2)


async def test_a_false_assumption_is_told_with_what_rests_on_it(cli, spare):
    on_set(spare, 2, lambda: setattr(spare.faults, "fail_next_after", 2))
    said = await cli(f"{spare.test} --only rebinding-flaps", 1)
    assert "FALSE   rebinding-flaps" in said
    assert "Seen: a Set of " in said
    assert "What depends on it: calling such a change disruptive" in said
    # The GCU failed with the port down.
    assert spare.flaps
    assert spare.config == spare.saved == spare.found


async def test_a_set_that_times_out_cannot_land_after_the_tidying(cli, spare):
    holds = []

    def delay():
        spare.faults.time_out_next = True
        holds.append(spare.faults.hold_next())

    on_set(spare, 2, delay)
    assert "Timeout 600" in await cli(spare.test, 1)
    holds[0].release()
    await spare.server.settle()
    assert spare.config == spare.found
    assert backups() == []


async def test_a_switch_that_is_lost_midway_leaves_its_configuration_in_a_file(cli, spare):
    on_set(spare, 3, lambda: setattr(spare.faults, "unreachable", True))
    said = await cli(spare.test, 1)
    [backup] = backups()
    assert "may not be as it was found" in said
    assert f"The original is in {backup}" in said
    assert json.loads(backup.read_text()) == spare.found


async def test_anothers_change_is_reported_and_not_undone(cli, spare):
    def intrude(_):
        if "RW_TEST_TOKEN_1" not in spare.config["SCHEDULER"]:
            spare.on_move = None
            spare.load("SCHEDULER", "THEIRS", INERT)

    spare.on_move = intrude
    assert "has changed SCHEDULER|THEIRS" in await cli(f"{spare.test} --only stale-token", 1)
    assert spare.config["SCHEDULER"] == spare.found["SCHEDULER"] | {"THEIRS": INERT}


@pytest.mark.parametrize("has_reader", [True, False], ids=["on a terminal", "with its reader gone"])
async def test_ctrl_c_waits_for_the_set_and_puts_everything_back(spare, tmp_path, has_reader):
    held = asyncio.get_running_loop().create_future()
    on_set(spare, 2, lambda: held.set_result(spare.faults.hold_next(after_moves=2)))
    command = [RAILWRIGHT, *spare.test.split(), "--only", "rebinding-flaps"]
    reader, writer = os.pipe()
    stderr = asyncio.subprocess.PIPE if has_reader else writer
    process = await asyncio.create_subprocess_exec(*command, cwd=tmp_path, stderr=stderr)
    hold = await asyncio.wait_for(held, 120)
    await hold.reached.wait()
    assert spare.config["PORT"]["Ethernet4"]["admin_status"] == "down"
    os.close(reader)
    os.close(writer)
    process.send_signal(signal.SIGINT)
    await (process.stderr.readuntil(b"Stopping once") if has_reader else asyncio.sleep(0.2))
    hold.release()
    if has_reader:
        assert b"interrupted; its configuration is as it was found" in await process.stderr.read()
    assert await process.wait() == 1
    assert spare.config == spare.saved == spare.found

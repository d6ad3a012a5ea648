"""The SSH client, against the twin's server with real keys."""

import asyncio
import logging
import subprocess
import sys
import traceback
from dataclasses import replace

import pytest

from railwright.configdb.config import Key, edited
from railwright.configdb.patch import Op, patch
from railwright.executor.connections import Connections
from railwright.sonic.credentials import Credentials
from railwright.sonic.gnmi import GnmiClient
from railwright.sonic.readings import read_facts, read_health
from railwright.sonic.ssh import SshClient
from railwright.sonic.switch import SwitchError
from tests.sonic.ssh_leaf import BGP_PASSWORD, CONFIG, INERT, KEY, PASSWORD, failure

TOKEN = Op("replace", ("SCHEDULER", "RW_FENCE_1"), INERT)
ROTATE = [Op("remove", TOKEN.path), Op("add", ("SCHEDULER", "RW_FENCE_2"), INERT)]
MTU = Op("add", ("PORT", "Ethernet0", "mtu"), "9100")
HOSTILE = [
    'it\'s "quoted"',
    "$(echo ran) `echo ran` ${HOME}; echo ran | cat > x &",
    "two\nlines\r\x03\t\x1b[2J",
    "-n \\ !! * [a] ~ # é",
]


def leftovers(leaf):
    return [
        path for path in (*leaf.machine.files, *leaf.machine.folders) if path.startswith("/tmp/")
    ]


async def test_it_reads_what_gnmi_reads(leaf):
    async def everything(client):
        config = await client.read_config()
        return (
            config,
            await client.read_acl_status(),
            await read_facts(client, config),
            await read_health(client, config),
            await client.read_entry("COUNTERS_DB", "ACL_COUNTER_RULE_MAP"),
            await client.read_table("ASIC_DB", "ASIC_STATE"),
            await client.read_table("STATE_DB", "ABSENT"),
            await client.read_entry("STATE_DB", "ABSENT", "key"),
        )

    gnmi = GnmiClient(leaf.management, Credentials())
    found = await everything(leaf.client())
    assert found == await everything(gnmi)
    await gnmi.close()
    assert found[:2] == (CONFIG, {"T": "Active", "T|R": "Active"})
    assert (found[2].branch, found[3].links) == ("202605", {"Ethernet0"})


async def test_it_fetches_the_models_byte_for_byte(leaf, tmp_path):
    model = (tmp_path / "sonic-port.yang").read_bytes()
    assert await leaf.client().read_yang_models() == {"sonic-port.yang": model}
    leaf.machine.remove("/usr/local/yang-models")
    assert "cannot read /usr/local/yang-models" in str(
        await failure(leaf.client().read_yang_models())
    )


async def test_a_patch_is_private_while_it_runs_and_then_saved_and_deleted(leaf):
    hold = leaf.faults.hold_next()
    writing = asyncio.create_task(leaf.client().write([TOKEN, MTU]))
    await hold.reached.wait()
    assert [m for f, m in leaf.machine.folders.items() if f.startswith("/tmp/")] == [0o700]
    hold.release()
    await writing
    assert leaf.switch.saved["PORT"]["Ethernet0"]["mtu"] == "9100"
    assert leftovers(leaf) == []


async def test_a_refusal_gives_the_reason_that_gnmi_loses(leaf):
    pool = {"pool": {"type": "ingress", "mode": "dynamic", "size": "1"}}
    error = await failure(leaf.client().write([TOKEN, Op("add", ("BUFFER_POOL",), pool)]))
    assert "failed to apply the patch" in str(error)
    assert "BUFFER_POOL" in str(error)
    assert (error.may_land, leaf.switch.config, leftovers(leaf)) == (False, CONFIG, [])


async def test_without_sudo_it_reads_but_says_why_it_cannot_write(leaf):
    leaf.machine.may_sudo = False
    client = leaf.client()
    assert await client.read_config() == CONFIG
    error = await failure(client.write([TOKEN, MTU]))
    assert "add the account to the switch's sudo group" in str(error)
    assert (error.may_land, leftovers(leaf)) == (False, [])


@pytest.mark.parametrize("mode", ["write", "load"])
async def test_a_late_write_is_refused_by_the_token(leaf, mode):
    lock = leaf.machine.locks["/run/railwright.lock"]
    await lock.acquire()
    late = asyncio.create_task(getattr(leaf.client(), mode)([TOKEN, MTU]))
    while not any(command[0] == "flock" for command in leaf.machine.commands):
        await asyncio.sleep(0.01)
    leaf.switch.apply_patch(op.as_json() for op in ROTATE)
    lock.release()
    error = await failure(late)
    assert ("RW_FENCE_1" if mode == "write" else "token") in str(error)
    assert not error.may_land
    assert leaf.switch.config["PORT"] == CONFIG["PORT"]


async def test_a_patch_that_timed_out_goes_on_and_no_rotation_overtakes_it(leaf):
    hold = leaf.faults.hold_next()
    client = leaf.client(set_seconds=1)
    lost = await failure(client.write([TOKEN, MTU]))
    assert ("did not answer in time" in str(lost), lost.may_land) == (True, True)
    busy = await failure(client.write(ROTATE))
    assert ("still busy" in str(busy), busy.may_land) == (True, False)
    assert await client.read_config() == CONFIG
    hold.release()
    await leaf.client().write(ROTATE)
    assert leaf.switch.saved["PORT"]["Ethernet0"]["mtu"] == "9100"
    assert (list(leaf.switch.saved["SCHEDULER"]), leftovers(leaf)) == (["RW_FENCE_2"], [])


async def test_a_hang_up_is_noticed_and_the_next_call_logs_in_again(leaf):
    hold, client = leaf.faults.hold_next(), leaf.client(set_seconds=3600)
    writing = asyncio.create_task(client.write([TOKEN, MTU]))
    await hold.reached.wait()
    leaf.server.hang_up()
    assert (await failure(writing)).may_land
    hold.release()
    await leaf.server.settle()
    assert (await client.read_config())["PORT"]["Ethernet0"]["mtu"] == "9100"


async def test_calls_that_wait_behind_a_failure_do_not_each_log_in_again(leaf):
    client = leaf.client(password="wrong")
    errors = await asyncio.gather(*(failure(client.read_config()) for _ in range(3)))
    assert "refused the SSH login" in str(errors[0])
    assert leaf.machine.logins == ["password"]


async def test_a_write_that_never_reached_the_switch_cannot_land(leaf):
    leaf.faults.unreachable = True
    error = await failure(leaf.client().write([TOKEN, MTU]))
    assert ("gave no shell" in str(error), error.may_land) == (True, False)


async def test_a_server_that_says_nothing_meets_the_deadline(leaf):
    writers = []
    async with await asyncio.start_server(lambda _, w: writers.append(w), "127.0.0.1", 0) as mute:
        port = mute.sockets[0].getsockname()[1]
        known = f"[127.0.0.1]:{port} ".encode() + KEY.export_public_key()
        management = leaf.management.model_copy(update={"ssh_port": port})
        client = SshClient(management, replace(leaf.login, known_hosts=known), read_seconds=0.2)
        assert "did not answer in time" in str(await failure(client.read_config()))
        for writer in writers:
            writer.close()
    assert "cannot reach" in str(await failure(client.read_config()))


async def test_hostile_text_arrives_as_data(leaf):
    client = leaf.client()
    for text in HOSTILE:
        await client.write([TOKEN, Op("add", ("PORT", "Ethernet0", "description"), text)])
        assert (await client.read_config())["PORT"]["Ethernet0"]["description"] == text
        await client.load([TOKEN, Op("add", ("NOTES", text), {text: text, "kept": "1"})])
        assert await client.read_entry("CONFIG_DB", "NOTES", text) == {text: text, "kept": "1"}
        await client.load([Op("replace", ("NOTES", text), {"kept": "1"})])
        assert await client.read_table("CONFIG_DB", "NOTES") == {text: {"kept": "1"}}
        await client.load([TOKEN, Op("remove", ("NOTES", text))])
        assert await client.read_table("STATE_DB", text) == {}
        await failure(client.read_table(text, "PORT"))
    assert "NOTES" not in leaf.switch.config
    assert ["echo", "ran"] not in leaf.machine.commands


async def test_a_load_does_what_the_gcu_refuses_and_leaves_no_reference_dangling(leaf):
    def layer(number):
        pool = {"type": "ingress", "mode": "dynamic", "size": "1000"}
        profile = {"pool": f"pool{number}", "size": "0", "dynamic_th": "0"}
        return {
            Key("BUFFER_PG", f"Ethernet0|{'3-4' if number == 1 else '3'}"): {
                "profile": f"p{number}"
            },
            Key("BUFFER_PROFILE", f"p{number}"): profile,
            Key("BUFFER_POOL", f"pool{number}"): pool,
        }

    states, load = [], leaf.switch.load
    leaf.switch.load = lambda *change: (load(*change), states.append(leaf.switch.config))
    fields = {
        Key("ACL_TABLE", "T"): {"type": "L3", "stage": "egress"},
        Key("ACL_RULE", "T|R"): {},
        Key("TACPLUS", "global"): None,
    }
    client, expected = leaf.client(), CONFIG
    for edits in (layer(1), dict.fromkeys(layer(1)) | layer(2) | fields):
        await client.load([TOKEN, *patch(expected, edits)])
        expected = edited(expected, edits)
        assert leaf.switch.saved == expected
    for state in states:
        assert len(state.get("BUFFER_PG", ())) <= 1
        for table, field, definitions in (
            ("BUFFER_PG", "profile", "BUFFER_PROFILE"),
            ("BUFFER_PROFILE", "pool", "BUFFER_POOL"),
        ):
            assert all(
                entry[field] in state[definitions] for entry in state.get(table, {}).values()
            )
    assert (leaf.switch.flaps, leftovers(leaf)) == ([], [])


async def test_a_stale_load_is_refused_before_anything_is_sent(leaf):
    error = await failure(leaf.client().load([TOKEN, Op("remove", ("PORT", "Ethernet0", "mtu"))]))
    assert "PORT|Ethernet0|mtu is not on the switch" in str(error)
    assert not any("sudo" in command for command in leaf.machine.commands)


async def test_no_secret_reaches_a_log_an_error_a_repr_or_a_command_line(leaf, caplog):
    caplog.set_level(logging.DEBUG)
    client = leaf.client()
    await leaf.client(ssh_key=KEY.export_private_key()).read_config()
    assert leaf.machine.logins == ["publickey"]
    peer = {"default|10.0.0.1": {"asn": "65001", "auth_password": BGP_PASSWORD}}
    await client.read_config()
    await client.write([TOKEN, Op("replace", ("TACPLUS", "global", "passkey"), BGP_PASSWORD)])
    errors = [
        await failure(
            client.write([TOKEN, Op("add", ("BGP_NEIGHBOR",), peer), Op("remove", ("NO",))])
        ),
        await failure(client.write([Op("add", ("PORT", "Ethernet0", "password"), BGP_PASSWORD)])),
        await failure(leaf.client(password="wrong-hunter2").read_config()),
    ]
    await client.load([TOKEN, Op("add", ("BGP_NEIGHBOR",), peer)])
    assert {"netmiko", "paramiko"} <= {record.name.partition(".")[0] for record in caplog.records}
    shown = [caplog.text, repr(vars(client)), repr(leaf.machine.commands)]
    shown += ["".join(traceback.format_exception(error)) for error in errors]
    for secret in (PASSWORD, BGP_PASSWORD, "tacacs-hunter2", "PRIVATE KEY"):
        assert not [text for text in shown if secret in text]


async def test_connections_choose_by_protocol_and_share_the_ssh_client(leaf):
    async def credentials():
        return leaf.login

    connections, target = Connections(credentials), "leaf"
    assert isinstance(await connections.to(target, leaf.management), GnmiClient)
    beside = await connections.over_ssh(target, leaf.management)
    assert await beside.read_config() == CONFIG
    by_ssh = leaf.management.model_copy(update={"protocol": "Ssh"})
    client = await connections.to(target, by_ssh)
    assert client is await connections.over_ssh(target, by_ssh)
    assert client is not beside
    in_container = leaf.management.model_copy(update={"protocol": "Container"})
    with pytest.raises(SwitchError, match="a container has no SSH server"):
        await connections.over_ssh(target, in_container)
    await connections.close()


def test_netmiko_is_imported_only_when_ssh_is_used():
    script = "import sys, railwright.executor.connections; sys.exit('paramiko' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0

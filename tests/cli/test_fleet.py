"""The Nornir inventory, `backup` and `doctor`, and the other commands over SSH."""

import asyncio
import json
import stat
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import yaml
from netmiko import ConnectHandler, NetmikoTimeoutException
from nornir import InitNornir

from railwright.cli.backup import BackupCommand
from railwright.cli.doctor import DoctorCommand
from railwright.cli.shared.config_folder import read_folder
from railwright.cli.shared.options import Format
from railwright.cli.shared.source import Source
from railwright.common.errors import UserError
from railwright.compiler.markers import INERT
from railwright.k8s.nornir_inventory import FabricInventory
from railwright.lab.twin_fabric import boot as booting
from railwright.lab.twin_fabric.boot import running_twins
from tests.fabrics import clos, load, spec_of, write

ALL = "-f lab -f intents"


@pytest.fixture
def fabric(tmp_path):
    """`leaf-0-0` on gNMI and `leaf-1-0` on SSH. `source()` saves the manifests as they are then."""

    @asynccontextmanager
    async def running(**options):
        documents = clos(rails=1, spines=0, **options)
        spec_of(documents, "leaf-1-0")["management"]["protocol"] = "Ssh"
        async with running_twins(load(documents)) as twins:
            yield twins, lambda: Source([write(tmp_path / "twins.yaml", twins.manifests)])

    return running


async def findings(source, capsys, ok):
    """By switch and check, whatever is not `ok` or a note."""
    assert await DoctorCommand(files=source.files, output=Format.json).run() == ok
    report = json.loads(capsys.readouterr().out)
    assert report["ok"] == ok
    return {
        (switch["name"], check["name"]): f"{check['status']}: {check['message']}"
        for switch in report["switches"]
        for check in switch["checks"]
        if check["status"] in ("warning", "failed")
    }


def set_metadata(switch, **fields):
    present = switch.config["DEVICE_METADATA"]["localhost"]
    switch.load("DEVICE_METADATA", "localhost", present | fields)


def test_apply_verify_and_backup_work_over_ssh_alone(cli, serve):
    for path in Path("fabric").glob("*.yaml"):
        documents = [document for document in yaml.safe_load_all(path.read_text()) if document]
        for switch in (document for document in documents if document["kind"] == "Switch"):
            switch["spec"]["management"] |= {"protocol": "Ssh", "directLoad": True}
        write(path, documents)
    stop = serve()
    documents = list(yaml.safe_load_all(Path("lab/twins.yaml").read_text()))
    assert spec_of(documents, "rail-0")["management"]["directLoad"]
    for key in ("ca.crt", "tls.crt", "tls.key"):
        del documents[-1]["stringData"][key]
    write(Path("lab/twins.yaml"), documents)
    assert "MembersCut" in cli(f"verify {ALL}", status=1)
    assert {sent["switch"] for sent in cli(f"apply {ALL} -o json")["sets"]} == {"rail-0", "rail-1"}
    assert "Proved on training" in cli(f"verify {ALL}")
    assert cli(f"apply {ALL} -o json")["sets"] == []
    assert "Saved 4 switches" in cli("backup -f lab --out saved")
    assert "Nothing is broken on 4 switches" in cli("doctor -f lab")
    assert "rail-0: 2 Sets, 3 moves, 0 port flaps" in stop()
    assert "Proved on training" in cli(f"verify {ALL} --current saved")
    assert "rail-0: cannot reach" in cli("backup -f lab --out saved", status=1)


async def test_an_engineers_own_script_gets_hosts_groups_and_strict_host_keys(fabric):
    def greet(task):
        login = task.host.get_connection_parameters("netmiko")
        with ConnectHandler(
            device_type=login.platform,
            host=login.hostname,
            port=login.port,
            username=login.username,
            password=login.password,
            **login.extras,
        ) as connection:
            return connection.send_command(f"echo {task.host['role']} {task.host['hwsku'][:6]}")

    def script(files):
        inventory = {"plugin": "railwright", "options": {"files": files}}
        nornir = InitNornir(inventory=inventory, logging={"enabled": False})
        assert len(nornir.inventory.children_of_group("leaf")) == 2
        return nornir.run(greet)

    async with fabric() as (twins, source):
        values = twins.manifests[0]["stringData"]
        first, second = (line.split() for line in values["known_hosts"].splitlines())
        values["known_hosts"] = f"{' '.join(first)}\n{second[0]} {' '.join(first[1:])}\n"
        results = await asyncio.to_thread(script, [str(source().files[0])])
        assert results["leaf-0-0"].result == "Leaf Arista"
        assert isinstance(results["leaf-1-0"].exception, NetmikoTimeoutException)
        assert "does not match" in str(results["leaf-1-0"].exception)
        assert twins.ssh.machines["leaf-1-0"].logins == []
        with pytest.raises(UserError, match="There is no Fabric g; choose from f"):
            FabricInventory(source().files, fabric="g").load()


async def test_a_failed_backup_loses_neither_the_others_nor_its_own_earlier_one(
    fabric, tmp_path, capsys
):
    out = tmp_path / "saved"
    async with fabric() as (twins, source):
        switches = twins.server.switches
        assert await BackupCommand(files=source().files, out=out).run()
        topology = (await source().load()).topologies["f"]
        earlier = read_folder(out, topology)
        assert earlier == {name: switch.config for name, switch in switches.items()}
        for switch in switches.values():
            switch.load("SCHEDULER", "theirs", INERT)
        twins.server.faults["leaf-1-0"].unreachable = True
        capsys.readouterr()
        assert not await BackupCommand(files=source().files, out=out, output=Format.json).run()
        report = json.loads(capsys.readouterr().out)
        assert [error["switch"] for error in report["errors"]] == ["leaf-1-0"]
        assert report["files"] == [str(out / "leaf-0-0.json")]
        latest = earlier | {"leaf-0-0": switches["leaf-0-0"].config}
        assert read_folder(out, topology) == latest
        set_metadata(switches["leaf-0-0"], hostname="leaf-1-0")
        assert not await BackupCommand(files=source().files, out=out).run()
        assert "leaf-0-0: it calls itself leaf-1-0" in capsys.readouterr().err
        assert read_folder(out, topology) == latest
    assert {stat.S_IMODE(path.stat().st_mode) for path in out.iterdir()} == {0o600}


async def test_an_interrupted_backup_does_not_wait_for_a_silent_switch(fabric, tmp_path):
    called = asyncio.Queue()
    async with (
        fabric() as (twins, source),
        await asyncio.start_server(lambda *ends: called.put_nowait(ends), "127.0.0.1", 0) as mute,
    ):
        management, port = (
            spec_of(twins.manifests[1:], "leaf-1-0")["management"],
            mute.sockets[0].getsockname()[1],
        )
        values = twins.manifests[0]["stringData"]
        values["known_hosts"] = values["known_hosts"].replace(
            f":{management['sshPort']} ", f":{port} "
        )
        management["sshPort"] = port
        running = asyncio.create_task(
            BackupCommand(files=source().files, out=tmp_path / "saved").run()
        )
        reader, writer = await called.get()
        await reader.readline()
        running.cancel()
        assert await asyncio.wait_for(reader.read(), 10) == b""
        writer.close()


async def test_doctor_changes_and_saves_nothing(fabric, capsys):
    async with fabric() as (twins, source):
        switches = twins.server.switches.values()
        for switch in switches:
            switch.load("SCHEDULER", "unsaved", INERT)
        before = [(switch.config, switch.saved) for switch in switches]
        assert await findings(source(), capsys, ok=True) == {}
        assert [(switch.config, switch.saved) for switch in switches] == before
        assert [switch.sets for switch in switches] == [1, 1]


async def test_doctor_sends_no_set_to_an_operators_switch(fabric, capsys):
    async with fabric() as (twins, source):
        twins.server.switches["leaf-0-0"].load("SCHEDULER", "RW_OPERATOR", INERT)
        assert await findings(source(), capsys, ok=True) == {}
        assert twins.server.switches["leaf-0-0"].sets == 0


@pytest.mark.parametrize(("mode", "status"), [("Enforce", "failed"), ("Observe", "warning")])
async def test_doctor_fails_only_what_a_switch_relies_on(fabric, capsys, mode, status):
    async with fabric() as (twins, source):
        spec_of(twins.manifests[1:], "f")["mode"] = mode
        for name, machine in twins.ssh.machines.items():
            twins.server.faults[name].read_only, machine.may_sudo = True, False
        found = await findings(source(), capsys, ok=mode == "Observe")
        assert found.keys() == {("leaf-0-0", "gnmi-write"), ("leaf-1-0", "sudo")}
        assert all(message.startswith(status) for message in found.values())
        assert "set management.protocol to Ssh" in found["leaf-0-0", "gnmi-write"]
        assert "sudo group" in found["leaf-1-0", "sudo"]


async def test_doctor_examines_a_switch_over_whichever_protocol_answers(fabric, capsys):
    async with fabric() as (twins, source):
        spec_of(twins.manifests[1:], "leaf-0-0")["management"]["transport"] = "InsecurePlaintext"
        twins.server.switches["leaf-0-0"].build_version = "202411.12-abc"
        twins.server.faults["leaf-1-0"].unreachable = True
        found = await findings(source(), capsys, ok=False)
        assert found.keys() == {
            *(("leaf-0-0", check) for check in ("gnmi", "transport", "version")),
            ("leaf-1-0", "ssh"),
        }
        assert found["leaf-0-0", "version"].endswith("202505, 202511, 202605; upgrade it")


async def test_doctor_says_what_differs_from_the_resources_and_what_to_change(fabric, capsys):
    async with fabric() as (twins, source):
        leaf, other = twins.server.switches.values()
        leaf.build_version, other.build_version = "202511.3-abc", "master.9-abc"
        set_metadata(leaf, hwsku="Another-SKU", frr_mgmt_framework_config="false")
        other.load("BUFFER_PG", "Ethernet0|7", {"profile": "missing"})
        found = await findings(source(), capsys, ok=False)
        for key, words in {
            (
                "leaf-0-0",
                "version",
            ): "warning: it runs 202511.3-abc, not 202605; set spec.sonicVersion",
            ("leaf-0-0", "hwsku"): "failed: it is Another-SKU",
            ("leaf-0-0", "routing"): "failed: it runs bgpcfgd",
            ("leaf-1-0", "version"): "warning: master.9-abc names no release",
            ("leaf-1-0", "entries"): "failed: every patch is refused for BUFFER_PG|Ethernet0|7",
        }.items():
            assert found.pop(key).startswith(words)
        assert found == {}


async def test_doctor_compares_the_budget_with_what_the_table_holds(fabric, capsys, monkeypatch):
    twin = booting.TwinSwitch
    options = {"acl_capacity": 64, "capabilities": {"ECMP_HASH_CAPABLE": "true", "X": "false"}}
    monkeypatch.setattr(booting, "TwinSwitch", lambda *a, **k: twin(*a, **k, **options))
    async with fabric() as (_, source):
        assert await DoctorCommand(files=source().files).run()
    text = capsys.readouterr().out
    assert text.count("its table holds 64 rules, and the budget is 1000; lower") == 2
    assert text.count("capabilities   ECMP_HASH\n") == 2

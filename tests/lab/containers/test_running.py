"""`lab up`, `lab test DIR` and `lab down`, against stand-ins for containerlab and Docker."""

import json
import os
from pathlib import Path

import pytest

from railwright.configdb.invalid import foreign_errors
from railwright.lab.twin import TwinServer, TwinSwitch
from tests.lab.containers.conftest import verdicts
from tests.lab.containers.tools import FACTORY, Failure

UP = "lab up planes --memory 64"


@pytest.mark.parametrize("command", ["up", "test", "down"])
async def test_without_containerlab_each_command_says_how_to_get_it(cli, tools, command):
    (tools.folder / "containerlab").unlink()
    said = await cli(f"lab {command} planes", 1)
    assert "Labs need containerlab" in said
    assert "https://containerlab.dev/install/" in said


async def test_a_container_out_of_reach_is_not_blamed_on_sonic(cli, tools):
    said = await cli("plan -f planes/resources.yaml", 1)
    assert "plane-0: docker cannot reach clab-planes-plane-0 (" in said
    (tools.folder / "docker").unlink()
    said = await cli("plan -f planes/resources.yaml", 1)
    assert "`management.protocol: Container` needs docker" in said


async def test_a_container_cannot_be_named_like_an_option(cli, tools):
    resources = Path("planes/resources.yaml")
    resources.write_text(resources.read_text().replace("clab-planes-plane-0", "--privileged"))
    assert "management.address" in await cli("plan -f planes/resources.yaml", 1)
    assert tools.calls == []


async def test_a_lab_of_containers_is_started_tested_applied_to_and_removed(cli, tools):
    assert "is not running; run `railwright lab up planes`" in await cli("lab test planes", 1)
    assert len((await cli(f"{UP} -o json"))["containers"]) == 5
    assert "is up already" in await cli(UP, 1)
    leaf = tools.twins["plane-0"]
    base = leaf.config
    assert base == json.loads(Path("planes/configs/plane-0.json").read_text())
    assert foreign_errors(base, "202605") == [], "or the updater would refuse every patch"

    await cli("apply -f planes/resources.yaml")
    assert "docker exec reads CONFIG_DB" in await cli("doctor -f planes/resources.yaml")
    await cli("verify -f planes/resources.yaml")
    assert leaf.send("Ethernet0", "10.128.0.3")
    assert not leaf.send("Ethernet0", "10.128.0.5")

    applied, hosts = leaf.config, {name: {**h.addresses} for name, h in tools.hosts.items()}
    found = await cli("lab test planes --only stale-token --only in-ports-drop -o json")
    assert verdicts(found) == {}
    assert any("ping" in call for call in tools.calls)
    assert leaf.config == leaf.saved == applied
    assert {name: host.addresses for name, host in tools.hosts.items()} == hosts
    assert not any(m.files for m in tools.machines.values())

    assert (await cli("lab down planes -o json"))["wasUp"]
    assert not tools.containers
    assert "was not up" in await cli("lab down planes")


async def test_vms_lose_their_factory_addresses_and_are_tested_over_gnmi(cli, tools):
    await cli("lab generate -f planes/intents --out vms")
    tools.twins = {name: TwinSwitch(name, FACTORY) for name in ("plane-0", "plane-1")}
    async with TwinServer(tools.twins.values()) as server:
        resources = Path("vms/resources.yaml")
        for name, port in server.ports.items():
            old = f"address: clab-planes-{name},"
            resources.write_text(resources.read_text().replace(old, f"{old} port: {port},"))
        await cli("lab up vms --memory 64")
        leaf = tools.twins["plane-0"]
        assert leaf.config == json.loads(Path("vms/configs/plane-0.json").read_text())

        # As SONiC's virtual switch does, it calls a rule Active and forwards in the kernel.
        leaf.send = lambda *_: True
        assert verdicts(await cli("lab test vms --only in-ports-drop -o json", 1)) == {
            "in-ports-drop": (
                "false",
                "packets from Ethernet0 to 198.18.0.10 pass an Active rule that drops them",
            )
        }
        assert leaf.sets


async def test_up_starts_nothing_without_the_image_or_the_memory(cli, tools):
    assert "need 2.1 GiB of memory, and the limit is 2.0" in await cli(
        "lab up planes --memory 2", 1
    )
    tools.images.clear()
    said = await cli(UP, 1)
    assert "Docker has no image docker-sonic-vs:202605; download https://" in said
    assert not any("deploy" in call for call in tools.calls)


async def test_a_failed_deploy_is_told_in_containerlabs_words(cli, tools):
    def fail():
        raise Failure("ERROR This containerlab command requires root privileges")

    tools.on_deploy = fail
    assert "failed with status 1:\nERROR This containerlab command requires" in await cli(UP, 1)


async def test_a_switch_that_does_not_get_ready_is_named(cli, tools):
    tools.on_deploy = lambda: tools.twins["plane-1"].dead_links.add("Ethernet4")
    said = await cli(f"{UP} --timeout 0", 1)
    assert "did not get ready:\nplane-1: no link on Ethernet4\nIt is still up" in said


async def test_another_folders_lab_of_the_same_name_is_left_alone(cli, tools):
    await cli(UP)
    await cli("lab generate -f planes/intents --out other --kind sonic-vs")
    for command in ("up", "test", "down"):
        assert "Another lab named planes is up" in await cli(f"lab {command} other", 1)
    assert len(tools.containers) == 5


async def test_files_that_disagree_or_are_not_a_lab_are_refused(cli, tools):
    resources = Path("planes/resources.yaml")
    resources.write_text(resources.read_text().replace("Ethernet8", "Ethernet12"))
    assert "disagree; run `railwright lab generate` again" in await cli(UP, 1)
    assert "give a folder that `railwright lab generate` wrote" in await cli("lab up nowhere", 1)
    for text in ("", "[", "name: a", "name: a\ntopology: {nodes: {a: b}}"):
        Path("planes/lab.clab.yml").write_text(text)
        assert "is not a lab's topology" in await cli(UP, 1)


async def test_up_under_sudo_leaves_the_files_to_the_folders_owner(cli, tools, monkeypatch):
    given = {}
    monkeypatch.setenv("SUDO_UID", "1000")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(os, "chown", lambda path, owner, _: given.update({path.name: owner}))
    await cli(UP)
    names = ("plane-0.json", "plane-1.json", "lab.sha256")
    assert given == dict.fromkeys(names, Path("planes").stat().st_uid)


async def test_up_follows_edited_resources_and_loses_no_edited_configuration(cli, tools):
    await cli("lab generate -f planes/intents --out planes --kind sonic-vs")
    resources, config = Path("planes/resources.yaml"), Path("planes/configs/plane-0.json")
    resources.write_text(resources.read_text().replace("qos: Managed", "qos: Adopt"))
    generated = config.read_text()
    config.write_text("{}")
    assert "configs/plane-0.json. Nothing was changed" in await cli(UP, 1)
    assert (config.read_text(), tools.containers) == ("{}", {})
    config.unlink()
    await cli(UP)
    assert config.read_text() != generated
    again = await cli("lab generate -f planes/intents --out planes", 1)
    assert "as they are: resources.yaml. Nothing" in again

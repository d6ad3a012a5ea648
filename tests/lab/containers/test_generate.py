import json
from pathlib import Path

import jsonschema
import pytest
import yaml

from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS
from tests.design.blueprints import designed, documents
from tests.fabrics import host_rules
from tests.lab.containers.conftest import LABS
from tests.lab.containers.tools import Host, expanded
from tests.shared import ROOT, SHARED, needs_shared
from tests.yang import models

SHIPPED = sorted(path.name for path in LABS.iterdir() if path.is_dir())


def topology_of(folder):
    return yaml.safe_load(expanded(Path(folder, "lab.clab.yml")))


def edit(path, *pairs):
    text = Path(path).read_text()
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    Path(path).write_text(text)


@pytest.fixture(scope="module")
def schema():
    path = SHARED / "data" / "containerlab" / "clab.schema.json"
    return jsonschema.Draft7Validator(json.loads(path.read_text()))


@pytest.mark.parametrize("name", SHIPPED)
async def test_each_shipped_lab_is_what_generate_makes_and_its_intents_hold(cli, name):
    await cli(f"lab generate -f {name}/intents --out made --kind sonic-vs")
    for file in ("lab.clab.yml", "resources.yaml"):
        assert Path("made", file).read_text() == (LABS / name / file).read_text()
    await cli("render -f made/resources.yaml --out converged")
    await cli("verify -f made/resources.yaml --current converged")


def test_the_workflow_runs_every_shipped_lab():
    workflow = yaml.safe_load((ROOT / ".github" / "workflows" / "labs.yml").read_text())
    assert sorted(workflow["jobs"]["lab"]["strategy"]["matrix"]["lab"]) == SHIPPED


@needs_shared
@pytest.mark.parametrize(
    ("design", "kind", "left_out"),
    [
        ("planes", "sonic-vs", ["Breakout: leaf-0-0", "routes between switches"]),
        ("metro-sites", "sonic-vm", ["MACsec: Fabric backend", "Long-haul headroom"]),
        ("scheduled", "sonic-vm", ["Chassis, whose ASICs"]),
        ("frontend-storage", "sonic-vs", ["Hardware"]),
    ],
)
async def test_a_design_keeps_its_cables_and_fits_the_schema(cli, schema, design, kind, left_out):
    made = await cli(f"lab generate -f {INTENTS / design} --out lab --kind {kind} -o json")
    for words in left_out:
        assert any(words in omission for omission in made["leftOut"])
    topology = topology_of("lab")
    schema.validate(topology)
    leaf = json.loads(min(Path("lab/configs").glob("*leaf*")).read_text())
    assert models("202605").errors(leaf) == []

    moved = {(port["switch"], port["port"]): port["labPort"] for port in made["ports"]}

    def end(switch, port):
        return f"{switch}:eth{int(moved[switch, port].removeprefix('Ethernet')) // 4 + 1}"

    pairs = [link["endpoints"] for link in topology["topology"]["links"]]
    far = dict(pairs) | {b: a for a, b in pairs}
    assert len(far) == 2 * len(pairs)
    for fabric in from_files([INTENTS / design]).topologies.values():
        for port, spec in fabric.ports.items():
            if spec.peer.switch:
                assert far[end(*port)] == end(spec.peer.switch, spec.peer.port)
            else:
                assert far[end(*port)].startswith(
                    f"{spec.peer.node}:" if spec.peer.node else "external-"
                )


@needs_shared
@pytest.mark.parametrize("name", SHIPPED)
def test_each_shipped_topology_fits_the_schema(schema, name):
    topology = topology_of(LABS / name)
    schema.validate(topology)
    topology["topology"]["links"][0]["speed"] = 40
    assert not schema.is_valid(topology)


async def test_a_host_has_the_other_end_of_each_subnet_and_leaves_by_its_source(cli):
    edit(
        "rails/intents/fabric.yaml",
        ("[10.128.0.0/31]", '[10.128.9.1/24, "fd00::1/127"]'),
        ("[10.128.0.0/16]", '[10.128.0.0/16, "fd00::/64"]'),
    )
    await cli("lab generate -f rails/intents --out lab")
    commands = topology_of("lab")["topology"]["nodes"]["node-0"]["exec"]
    host = Host()
    host.cables = dict.fromkeys(("eth1", "eth2"))
    for command in commands:
        host.ip(command.split()[1:])
    assert host.addresses == {
        "10.128.9.2/24": "eth1",
        "fd00::/127": "eth1",
        "10.128.0.3/31": "eth2",
    }
    assert [(str(p), d) for p, d, _ in host.routes] == [
        ("10.128.0.0/16", "eth1"),
        ("fd00::/64", "eth1"),
    ]
    assert commands[-2:] == [
        "ip rule add from 10.128.0.3 table 1002",
        "ip route replace default via 10.128.0.2 dev eth2 table 1002",
    ]


async def test_a_vms_own_management_subnet_is_kept_free(cli):
    edit("planes/intents/fabric.yaml", ("10.128.", "10.0."))
    said = await cli("lab generate -f planes/intents --out lab")
    assert "Addresses in 10.0.0.0/8 are in 11.0.0.0/8" in said
    config = json.loads(Path("lab/configs/plane-0.json").read_text())
    assert "Ethernet4|11.0.0.2/31" in config["INTERFACE"]
    assert [rule["DST_IP"] for rule in host_rules(config).values()] == ["11.0.0.0/16"]
    assert list(config["MGMT_INTERFACE"]) == ["eth0|10.0.0.15/24"]


async def test_users_text_stays_text(cli):
    text = '{{{ .Env }} $HOME ${HOME} \\{{ "\n# é\u2028😀'
    overlay = {
        "name": "site",
        "template": "{% raw %}SNMP: {LOCATION: {Location: '{{ .ShortName }} $HOME'}}{% endraw %}",
    }
    fabric, first, second = yaml.safe_load_all(Path("planes/intents/fabric.yaml").read_text())
    fabric["spec"]["overlays"] = [overlay]
    ports = first["spec"]["ports"]
    ports[0]["peer"]["nic"] = text
    ports.append({"name": "Ethernet16", "addresses": ["192.0.2.0/31"], "peer": {"external": text}})
    ports[1]["peer"]["node"] = "plane-1"
    ports[2]["peer"]["node"] = "no"
    Path("odd.yaml").write_text(yaml.safe_dump_all([fabric, first, second]))

    await cli("lab generate -f odd.yaml --out lab")
    nodes = topology_of("lab")["topology"]["nodes"]
    assert nodes["external-1"]["labels"] == {"stands-for": text}
    assert nodes["host-1"]["labels"] == {"stands-for": "plane-1"}
    assert (nodes["plane-1"]["kind"], nodes["no"]["kind"]) == ("sonic-vm", "linux")
    config = json.loads(expanded(Path("lab/configs/plane-0.json")))
    assert config["SNMP"]["LOCATION"] == {"Location": "{{ .ShortName }} $HOME"}
    assert {path.stat().st_mode & 0o777 for path in Path("lab").rglob("*.*")} == {0o600}
    [lab] = from_files([Path("lab/resources.yaml")]).topologies.values()
    assert lab.ports["plane-0", "Ethernet0"].peer.nic == text


async def test_nothing_of_the_real_switches_logins_or_addresses_reaches_a_lab(cli):
    await cli(f"lab generate -f {INTENTS / 'example'} --out lab")
    written = "".join(path.read_text() for path in Path("lab").rglob("*.*"))
    assert "example.com" not in written
    assert "training-switches" not in written


async def test_a_fabric_that_is_too_big_is_refused_with_the_numbers(cli):
    Path("big.json").write_text(
        json.dumps({"kind": "List", "apiVersion": "v1", "items": documents(designed(256))})
    )
    said = await cli("lab generate -f big.json --out lab --memory 16", 1)
    assert "A virtual switch has 32 ports, and leaf-" in said
    assert "at 4 GiB and 32 hosts at 32 MiB need " in said
    assert "the limit is 16.0 GiB; raise --memory if the machine has that much, or generate" in said
    assert not Path("lab").exists()


async def test_files_that_are_not_a_labs_are_not_overwritten(cli):
    Path("mine").mkdir()
    Path("mine/resources.yaml").write_text("mine")
    assert "is not from an earlier lab" in await cli("lab generate -f rails/intents --out mine", 1)
    assert [path.read_text() for path in Path("mine").iterdir()] == ["mine"]
    assert "would be read as input" in await cli("lab generate -f rails --out rails/lab", 1)
    assert "--name takes" in await cli("lab generate -f rails --out lab --name a/b", 2)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in Path(folder).rglob("*.*")}


@pytest.mark.parametrize("name", ["lab.clab.yml", "resources.yaml", "configs/rail-0.json"])
async def test_generating_again_loses_no_edit_unless_forced(cli, name):
    await cli("lab generate -f rails/intents --out lab")
    await cli("lab generate -f rails/intents --out lab --kind sonic-vs")
    with Path("lab", name).open("a") as file:
        file.write("\n")
    before, again = contents("lab"), "lab generate -f planes/intents --out lab"
    assert f"{name}. Nothing was changed" in await cli(again, 1)
    assert contents("lab") == before
    await cli(f"{again} --force")
    await cli("lab generate -f planes/intents --out fresh")
    assert contents("lab") == contents("fresh")


async def test_a_lab_and_a_design_in_one_folder_leave_each_other_alone(cli):
    await cli("design --gpus 16 --hwsku Force10-S6000 --out both")
    design = contents("both")
    await cli("lab generate -f rails/intents --out both")
    assert contents("both").items() > design.items()

"""From a VLAN to routed ports, a stage at a time, and other changes of form over gNMI."""

import pytest
import yaml

from railwright.cli.doctor import DoctorCommand
from railwright.common.errors import UserError
from railwright.configdb.interfaces import interface_key
from railwright.lab.twin_fabric.boot import running_twins
from tests.cli.test_pruning import Lab, applied
from tests.fabrics import (
    clos,
    host_channels,
    host_vlans,
    intent,
    load,
    rendered,
    spec_of,
    unnumbered,
    uplink_channels,
    write,
)
from tests.planner.simulation import interfaces

LEAF = "leaf-0-0"
SPLIT = f"split-vlan -f all.yaml {LEAF} Vlan10 --pool 10.130.0.0/24"


def shared(**fabric):
    """Red has the VLAN until its hosts have left it."""
    documents = host_vlans(clos(2, rails=1, per_leaf=2, **fabric))
    spec_of(documents, "red")["fabrics"] = [{"name": "f", "nodes": ["n0", "n1"]}]
    return documents


def staged_ports(cli, folder, documents):
    write(folder / "all.yaml", documents)
    found = cli(f"{SPLIT} --out stages -o json")
    switches = (yaml.safe_load((folder / name).read_text()) for name in found["files"])
    return [(s["spec"]["ports"], stage) for s, stage in zip(switches, found["stages"], strict=True)]


def test_it_runs_on_the_claims_that_were_refused_and_says_what_each_host_changes(cli, tmp_path):
    documents = host_vlans(host_channels(clos(2, rails=1, per_leaf=2, ipv6=True)))
    write(tmp_path / "all.yaml", [*documents, intent("red/a", [0]), intent("blue/b", [1])])
    assert f"railwright split-vlan {LEAF} Vlan10" in cli("validate -f all.yaml", 1)
    said = cli(f"{SPLIT} --pool fd00:0:2::/64 --hosts-per-stage 2")
    assert "2 hosts in 1 stage" in said
    assert "On n1 nic0+nic0b (PortChannel2), replace 10.129.0.0/24, fd00:0:1::/64 with" in said
    assert "10.130.0.3/31 via 10.130.0.2 and fd00:0:2::3/127 via fd00:0:2::2" in said


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("leaf-0 Vlan10 --pool 10.130.0.0/24", "There is no Switch leaf-0"),
        (f"{LEAF} Vlan40 --pool 10.130.0.0/24", "has no host in Vlan40"),
        (f"{LEAF} Vlan10 --pool ten", "is not a prefix"),
        (f"{LEAF} Vlan10 --pool fd00::/64", "Vlan10 has IPv4 addresses"),
        (f"{LEAF} Vlan10 --pool 192.0.2.0/24", "outside the protected prefixes"),
        (f"{LEAF} Vlan10 --pool 10.130.0.0/31", "room for 1 link, and 2 must move"),
        (f"{LEAF} Vlan10 --pool 10.129.0.0/24", "room for 0 links"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(cli, tmp_path, arguments, words):
    write(tmp_path / "all.yaml", shared())
    assert words in cli(f"split-vlan -f all.yaml {arguments} --out stages", 1)
    assert not (tmp_path / "stages").exists()


@pytest.fixture(params=["Acl", "Vrf"])
def managed(request, cli, tmp_path):
    documents = shared(isolation={"backend": request.param})
    if request.param == "Vrf":
        documents.pop()  # Its scope is Job.
        spec_of(documents, "red")["fabrics"][0] |= {"vrf": "VrfRed", "vlan": 101}
        spec_of(documents, "blue")["fabrics"] = [{"name": "f", "vrf": "VrfBlue", "vlan": 102}]
    return documents, staged_ports(cli, tmp_path, documents)


async def test_a_managed_underlay_carries_out_each_stage_with_consent(managed, tmp_path):
    documents, stages = managed
    async with applied(documents, tmp_path) as lab:
        leaf = lab.switches[LEAF]
        for ports, _ in stages:
            spec_of(lab.documents, LEAF)["ports"] = ports
            with pytest.raises(UserError, match="--allow-disruption"):
                await lab.apply()
            await lab.apply(allow_disruption=True)
        assert not [table for table in leaf.config if table in ("VLAN", "VLAN_INTERFACE")]
        assert "Ethernet4|10.130.0.2/31" in interfaces(leaf).addresses
        spec_of(lab.documents, "red")["fabrics"][0]["nodes"] = ["n0"]
        lab.documents.append(intent("blue/b", [1]))
        await lab.apply(prune=True)
        permits = (
            n for n, r in leaf.config["ACL_RULE"].items() if r.get("IN_PORTS") == "Ethernet4"
        )
        assert {name.split("_")[2] for name in permits} == {"blue"}


def run_on(twin, command):
    """Does to CONFIG_DB what one of SONiC's `config` commands does."""
    match command.split()[1:]:
        case ["vlan", "member", "del", tag, port]:
            twin.load("VLAN_MEMBER", f"Vlan{tag}|{port}", None)
        case ["interface", "ip", "add", interface, address]:
            twin.load(*interface_key(interface), {})
            twin.load(*interface_key(interface, address), {})
        case ["interface", "ip", "remove", interface, address]:
            twin.load(*interface_key(interface, address), None)
            twin.load(*interface_key(interface), None)
        case ["vlan", "del", tag]:
            twin.load("VLAN", f"Vlan{tag}", None)
        case other:
            assert other[0] in ("save", "switchport")


@pytest.fixture
def external(cli, tmp_path):
    return staged_ports(cli, tmp_path, shared(underlay="External"))


async def test_under_an_external_underlay_the_site_runs_the_printed_commands(external, tmp_path):
    documents = shared(underlay="External")
    async with running_twins(load(documents), rendered(shared())) as twins:
        lab = Lab(twins, documents, tmp_path)
        await lab.apply()
        leaf = lab.switches[LEAF]
        for ports, stage in external:
            for command in stage["switchCommands"]:
                run_on(leaf, command)
            spec_of(lab.documents, LEAF)["ports"] = ports
            await lab.apply()
            for command in stage["cleanupCommands"]:
                run_on(leaf, command)
        permits = {(r.get("IN_PORTS"), r["DST_IP"]) for r in lab.rules()[LEAF].values()}
        assert permits == {(None, "10.128.0.0/9"), ("Ethernet0,Ethernet4", "10.130.0.0/30")}
        assert "VLAN" not in leaf.config


async def test_uplinks_become_unnumbered_port_channels_under_health_checks(tmp_path, capsys):
    async with applied(clos(2, rails=1, per_leaf=1, spines=2), tmp_path) as lab:
        unnumbered(uplink_channels(lab.documents))
        await DoctorCommand(files=lab.options["files"]).run()
        assert "the switch does not have it in PortChannel2" in capsys.readouterr().out
        await lab.apply(allow_disruption=True)
        assert [*lab.switches[LEAF].config["BGP_NEIGHBOR"]] == [
            "default|PortChannel2",
            "default|PortChannel3",
        ]
        capsys.readouterr()
        await DoctorCommand(files=lab.options["files"]).run()
        assert "PortChannel" not in capsys.readouterr().out

"""What the commands make of LLDP, and the cabling sheet's two commands."""

import csv
import json
from pathlib import Path

import pytest

from railwright.cli.apply import ApplyCommand
from railwright.cli.doctor import DoctorCommand
from railwright.cli.imports import ImportSwitchesCommand
from railwright.cli.plan import PlanCommand
from railwright.cli.shared.options import Format, Transport
from railwright.cli.verify import VerifyCommand
from railwright.lab.twin import TwinServer, TwinSwitch, lldp
from railwright.lab.twin_fabric.boot import plug_in, running_twins
from railwright.sonic.readings import read_lldp
from railwright.sonic.switch import Denied, SwitchError
from railwright.topology.cabling import PortId
from railwright.topology.lldp import LldpNeighbour
from tests.fabrics import clos, intent, load, rendered, spec_of, topology_of, write
from tests.lab.cables import swap_cables


def test_export_then_import_gives_the_same_sheet(cli):
    sheet = cli("export cabling -f fabric")
    Path("cables.csv").write_text(sheet)
    Path("again.yaml").write_text(cli("import cabling cables.csv"))
    assert cli("export cabling -f again.yaml") == sheet
    assert cli("export cabling -f fabric -o json")["cables"] == [
        *csv.DictReader(sheet.splitlines())
    ]
    assert cli("import cabling cables.csv -o json")["resources"][0]["kind"] == "Fabric"
    assert "No such file" in cli("import cabling absent.csv -o json", 1)["errors"][0]["message"]


async def test_each_command_reports_swapped_cables_and_apply_grants_neither(tmp_path, capsys):
    documents = [*clos(nodes=4, rails=1), intent("red/job", [0, 2, 3])]

    async def report(command, **options):
        ok = await command(files=files, output=Format.json, **options).run()
        return ok, json.loads(capsys.readouterr().out)

    async with running_twins(load(documents)) as twins:
        switches, topology = twins.server.switches, topology_of(documents)
        swap_cables(topology, switches, *topology.nodes["n0"], *topology.nodes["n1"])
        swap_cables(topology, switches, *(PortId("spine-0", f"Ethernet{n}") for n in (0, 4)))
        files = [write(tmp_path / "twins.yaml", twins.manifests)]
        for command in (PlanCommand, ApplyCommand):
            ok, found = await report(command, state=tmp_path / "state")
            assert not ok
            assert [(p["subject"], p["reason"]) for p in found["problems"]] == [
                ("FabricIntent red/job", "Miscabled")
            ]
            noted = {note["subject"] for note in found["notes"] if note["reason"] == "Miscabled"}
            assert noted == {f"Switch {name}" for name in switches}
        rules = switches["leaf-0-0"].config["ACL_RULE"].values()
        assert {rule.get("IN_PORTS") for rule in rules} == {None, "Ethernet8"}

        ok, found = await report(VerifyCommand)
        assert not ok
        assert {
            (f["switch"], *f["ports"]) for f in found["findings"] if f["kind"] == "Miscabled"
        } == {
            *(("leaf-0-0", f"Ethernet{n}") for n in (0, 4, 12)),
            *(("spine-0", f"Ethernet{n}") for n in (0, 4)),
            ("leaf-1-0", "Ethernet4"),
        }
        ok, found = await report(DoctorCommand)
        checks = {s["name"]: s["checks"] for s in found["switches"]}["leaf-1-0"]
        [failure] = (check["message"] for check in checks if check["status"] == "failed")
        assert not ok
        assert failure.startswith(
            "Ethernet4 has LLDP neighbour spine-0 etp1a, not spine-0 Ethernet4"
        )


async def test_a_live_import_takes_peers_from_lldp_but_no_hosts_word_for_being_trusted(
    tmp_path, capsys
):
    documents = clos(nodes=5, rails=1, per_leaf=5)
    configs = rendered(documents)
    for config in configs.values():  # Nothing but LLDP then tells what is where.
        for table in (
            "ACL_TABLE",
            "ACL_RULE",
            "DEVICE_NEIGHBOR",
            "BGP_NEIGHBOR",
            "BGP_NEIGHBOR_AF",
        ):
            config.pop(table, None)
        config["PORT"] = {n: p | {"description": ""} for n, p in config["PORT"].items()}
    del configs["spine-0"]["INTERFACE"]
    leaf, spine = (TwinSwitch(name, config) for name, config in configs.items())
    plug_in([topology_of(documents)], [leaf, spine])
    leaf.lldp["Ethernet4"] = lldp.from_host("N1.example.com", "") | {
        "lldp_rem_port_id_subtype": "5",
        "lldp_rem_port_id": "ens1f0",
    }
    # A NIC's firmware knows neither the host's name nor the interface's.
    unnamed = {"lldp_rem_port_desc": "", "lldp_rem_sys_desc": ""}
    leaf.lldp["Ethernet8"] = lldp.from_host("", "MT2231") | unnamed
    leaf.lldp["Ethernet12"] = lldp.from_switch(spine.config, "Ethernet100")
    leaf.lldp["Ethernet16"] = lldp.from_host("storage", "Ethernet0")
    async with TwinServer([leaf, spine]) as server:
        hosts = [f"127.0.0.1:{port}" for port in server.ports.values()]
        options = {"transport": Transport.PLAINTEXT, "fabric": "f", "output": Format.json}
        assert await ImportSwitchesCommand(
            hosts=hosts, sheet=tmp_path / "cables.csv", **options
        ).run()
    ports = spec_of(json.loads(capsys.readouterr().out)["resources"], "leaf-0-0")["ports"]
    assert [port["peer"] for port in ports] == [
        {"node": "n0", "nic": "nic0"},
        {"node": "n1.example.com", "nic": "ens1f0"},
        {"node": "ethernet8.leaf-0-0.invalid", "nic": "unknown"},
        {"node": "ethernet12.leaf-0-0.invalid", "nic": "etp13b"},
        {"node": "storage", "nic": "Ethernet0"},
        {"switch": "spine-0", "port": "Ethernet0"},
    ]
    assert "\nf,leaf-0-0,Ethernet0,etp1a,n0,nic0," in (tmp_path / "cables.csv").read_text()


@pytest.mark.parametrize(
    ("answer", "heard"),
    [
        (Denied("no access"), {}),
        (SwitchError("timed out"), {}),
        (
            {"Ethernet0": {"lldp_rem_sys_name": "a\n\x1b[2J"}},
            {"Ethernet0": LldpNeighbour("a??[2J", "")},
        ),
    ],
)
async def test_whatever_a_switch_answers_for_lldp_is_harmless(answer, heard):
    class Client:
        async def read_table(self, database, table):
            if isinstance(answer, Exception):
                raise answer
            return answer

    assert await read_lldp(Client()) == heard

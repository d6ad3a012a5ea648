"""Designs with unnumbered links and port channels."""

import csv
from collections import Counter

import pytest

from railwright.design.bill import bill_of
from railwright.design.choice import Refusal
from railwright.design.files import files_of
from railwright.importers.cabling.resources import import_cabling
from railwright.planner.render import render
from railwright.topology.platforms import built_in
from tests.design.blueprints import CHASSIS, designed, documents, reported, switches
from tests.fabrics import load
from tests.importers.test_cabling import sheet_of

SMALL = {"gpus_per_node": 2, "radix": 16}
ALL = {"unnumbered": True, "port_channels": True, "dual_port_nics": True}


def cables(chosen):
    specs = switches(chosen).items()
    return {(name, p["name"]): p["peer"] for name, spec in specs for p in spec["ports"]}


@pytest.mark.parametrize(
    "shape", [{}, {"tiers": 3}, {"sites": 2, "site_km": 0.4}, {"frontend": True}]
)
@pytest.mark.parametrize("options", [{"unnumbered": True}, {"port_channels": True}, ALL])
def test_each_is_valid_and_has_one_session_for_each_next_hop(options, shape):
    chosen = designed(16, **SMALL, **shape, **options)
    topology = load(documents(chosen)).topologies["backend"]
    for name, config in render(topology, {}):
        links = [port for port, _ in topology.links_of(name)]
        hops = {port.peer.switch if "port_channels" in options else port.name for port in links}
        assert len(config["BGP_NEIGHBOR"]) == len(hops)
        assert {bool(port.addresses) for port in links} == {"unnumbered" not in options}


def test_addressing_and_bundling_move_no_cable_and_growth_renames_no_channel():
    options = {"unnumbered": True, "port_channels": True, "grow_to": 32, **SMALL}
    small, large = designed(16, **options), switches(designed(32, **options))
    assert cables(small) == cables(designed(16, grow_to=32, **SMALL))
    assert all(p in large[n]["ports"] for n, spec in switches(small).items() for p in spec["ports"])
    assert "links" not in reported(16, **options)["fabrics"][0]["addresses"]


def test_a_dual_port_nic_has_two_cables_of_half_the_speed_and_one_address(tmp_path):
    chosen = designed(16, **SMALL, **ALL)
    specs = switches(chosen).items()
    hosts = [(name, p) for name, spec in specs for p in spec["ports"] if "node" in p["peer"]]
    assert {*Counter((name, p["portChannel"]) for name, p in hosts).values()} == {2}
    run = bill_of(chosen.solutions[0].shape).runs[0]
    assert (run.links, len(hosts), run.speed_gbps) == (32, 32, 200)
    files = dict(files_of(chosen, built_in()))
    rows = [row for row in csv.reader(files["addresses.csv"].splitlines()) if "node" in row[1]]
    assert (len(rows), rows[0][1:4]) == (16, ["node-00000", "rdma0a+rdma0b", "10.128.0.1/31"])
    (sheet := tmp_path / "cabling.csv").write_text(files["cabling.csv"])
    assert sheet_of([draft.resource for draft in import_cabling(sheet)]) == files["cabling.csv"]


@pytest.mark.parametrize("option", ALL)
def test_a_chassis_is_offered_the_design_without_it(option):
    with pytest.raises(Refusal, match="is a chassis") as refusal:
        designed(64, CHASSIS, **{option: True})
    assert [request.options for request in refusal.value.nearest] == [
        {"gpus": 64, "hwsku": CHASSIS}
    ]

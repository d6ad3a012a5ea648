"""BGP's policy on real FRR: as it is rendered for each release, and on the way from the last."""

import json
from random import Random

import pytest

from railwright.lab.twin_fabric.boot import running_twins
from tests import released
from tests.cli.conftest import command
from tests.executor.lab import lab_of
from tests.fabrics import load, rendered, write
from tests.lab.packets.fabrics import FAR_LEAF, LEAF, SPINE, twins_of
from tests.lab.packets.fabrics import load as load_tables

CASES = {"202505": "ipv6-links-202505", "202605": "ipv6-links"}
PAIRS = [("n0", "n3"), ("n3", "n0")]


def with_released_routing(case):
    """Today's rules, so that an upgrade has nothing to do but to move the policy."""
    configs, tables = rendered(released.documents(case)), ("BGP_", "ROUTE_", "INTERFACE")
    for name, config in released.configs(case).items():
        del configs[name]["AS_PATH_SET"]
        configs[name] |= {table: rows for table, rows in config.items() if table.startswith(tables)}
    return configs


def following_each_load(lab, twin):
    """By itself the lab follows a direct load only at the next move, and so several at once."""
    load_entry = twin.load

    def followed(*arguments):
        load_entry(*arguments)
        lab.follow()

    twin.load = followed


def versions_that_pass(lab):
    return {v for v in (4, 6) if all(lab.reaches(*pair, v) for pair in PAIRS)}


def paths(lab):
    """Each switch's BGP routes, and how many next hops each has."""
    return {
        (name, prefix): len(route["nexthops"])
        for name, switch in lab.network.switches.items()
        for family in ("ip", "ipv6")
        for prefix, routes in json.loads(
            switch.router.ask("zebra", f"show {family} route bgp json")
        ).items()
        for route in routes
    }


def resets_and_withdrawals(lab):
    """Each session's resets, and each table's version, which rises when a route changes."""
    return {
        name: (
            {p: s["connectionsDropped"] for family in found for p, s in family["peers"].items()},
            [family["tableVersion"] for family in found],
        )
        for name, switch in lab.network.switches.items()
        for found in [json.loads(switch.router.ask("bgpd", "show bgp summary json")).values()]
    }


@pytest.mark.parametrize("release", CASES)
def test_both_ip_versions_converge_on_every_uplink_from_what_is_rendered(lab_for, release):
    documents = released.documents(CASES[release])
    lab = lab_for(documents, twins_of(rendered(documents), version=release))
    assert versions_that_pass(lab) == {4, 6}
    for version in (4, 6):
        route = lab.run(LEAF, "ip", "route", "get", "fibmatch", lab.address("n3", version))
        assert "dev Ethernet12 " in route
        assert "dev Ethernet16 " in route


def test_the_last_releases_ipv6_routes_miss_the_asic_unless_a_map_prefers_global_next_hops(lab_for):
    lab = lab_for(released.documents("ipv6-links"), twins_of(released.configs("ipv6-links")))
    assert versions_that_pass(lab) == {4}
    clause = {"route_operation": "permit", "set_ipv6_next_hop_prefer_global": "true"}
    for twin in lab.twins.values():
        keys = (key for key in twin.config["BGP_NEIGHBOR_AF"] if "ipv6" in key)
        family = {"admin_status": "up", "route_map_in": ["G"], "route_map_out": ["RW_PERMIT_ALL"]}
        tables = {"ROUTE_MAP": {"G|1": clause}, "BGP_NEIGHBOR_AF": dict.fromkeys(keys, family)}
        load_tables(twin, tables)
    assert versions_that_pass(lab) == {4, 6}


def test_a_filter_passes_only_the_paths_of_its_set(lab_for):
    documents = released.documents("ipv6-links")
    lab = lab_for(documents, twins_of(rendered(documents)))
    lab.twins[FAR_LEAF].load("AS_PATH_SET", "RW_PERMIT_ALL", {"as_path_set_member": ["^1$"]})
    assert not lab.reaches("n0", "n3")


async def test_202605_moves_over_and_back_with_no_packet_lost_and_no_session_reset(lab_for):
    documents, configs = released.documents("ipv6-links"), with_released_routing("ipv6-links")
    async with lab_of(documents, configs, shuffle=Random(0)) as run:
        lab = lab_for(documents, run.twins)
        before = paths(lab), resets_and_withdrawals(lab)
        with lab.stream("n0", "n3") as there, lab.stream("n3", "n0") as back:
            await run.apply(documents)
            assert not any("ROUTE_MAP" in config for config in run.configs.values())
            assert versions_that_pass(lab) == {4, 6}
            assert (paths(lab), resets_and_withdrawals(lab)) == before
            goal = await run.undoing(run.planner.rollout_state.rollout_id)
            await run.apply(documents, goal=goal, allow_disruption=True)
            lab.settle()
        assert run.configs[SPINE]["BGP_NEIGHBOR_AF"] == configs[SPINE]["BGP_NEIGHBOR_AF"]
        assert (paths(lab), resets_and_withdrawals(lab)) == before
    assert (there.lost, back.lost) == ([], [])


def test_they_notice_a_map_that_goes_while_it_is_bound(lab_for):
    lab = lab_for(released.documents("ipv6-links"), twins_of(released.configs("ipv6-links")))
    before, leaf = resets_and_withdrawals(lab), lab.twins[LEAF]
    for key, family in leaf.config["BGP_NEIGHBOR_AF"].items():
        filtered = dict.fromkeys(("filter_list_in", "filter_list_out"), "ANY")
        leaf.load("AS_PATH_SET", "ANY", {"as_path_set_member": [".*"]})
        leaf.load(
            "BGP_NEIGHBOR_AF", key, family | filtered | {"route_map_in": [], "route_map_out": []}
        )
    assert lab.reaches("n0", "n3")
    leaf.load("ROUTE_MAP", "RW_PERMIT_ALL|10", None)
    assert not lab.reaches("n0", "n3")
    assert resets_and_withdrawals(lab) != before


async def test_202505_is_repaired_over_ssh_with_no_packet_lost_and_no_session_reset(
    lab_for, tmp_path
):
    case = CASES["202505"]
    documents, state = released.documents(case), tmp_path / "state"
    async with running_twins(load(documents), with_released_routing(case)) as twins:
        lab = lab_for(documents, twins.server.switches)
        for twin in lab.twins.values():
            following_each_load(lab, twin)
        before, site = (paths(lab), resets_and_withdrawals(lab)), tmp_path / "site.yaml"
        with lab.stream("n0", "n3") as there, lab.stream("n3", "n0") as back:
            await command(f"apply -f {write(site, twins.manifests)} --state {state} --allow-repair")
            assert versions_that_pass(lab) == {4, 6}
        assert (paths(lab), resets_and_withdrawals(lab)) == before
    assert (there.lost, back.lost) == ([], [])

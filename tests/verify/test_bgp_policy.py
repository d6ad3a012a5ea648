"""What `verify` knows of BGP's policy, of IPv6 next hops, and of a switch that takes no Set."""

import pytest

from railwright.configdb.facts import Facts
from railwright.verify.proof import verify
from tests import released
from tests.fabrics import load, rendered, spec_of

LEAF, OURS = "leaf-0-0", "RW_PERMIT_ALL"


def proof_of(configs, case="ipv6-links", documents=None, **options):
    inputs = load(documents or released.documents(case))
    return verify(inputs.topologies["f"], inputs.claims["f"], configs, **options)


def messages(proof, kind):
    return [found.message for found in (*proof.findings, *proof.warnings) if found.kind == kind]


@pytest.fixture
def configs():
    return rendered(released.documents("ipv6-links"))


def test_what_is_rendered_is_proved(configs):
    proof = proof_of(configs)
    assert (proof.findings, messages(proof, "Unpatchable")) == ([], [])


def test_the_last_releases_ipv6_routes_miss_the_asic_unless_a_map_prefers_global_next_hops():
    configs = released.configs("ipv6-links")
    found = [f for f in proof_of(configs).findings if f.kind == "Unreachable"]
    assert [f.ports for f in found if f.switch == LEAF] == [("Ethernet12", "Ethernet16")]
    assert "link-local next hops" in found[0].message
    for config in configs.values():
        config["ROUTE_MAP"][f"{OURS}|10"]["set_ipv6_next_hop_prefer_global"] = "true"
    assert messages(proof_of(configs), "Unreachable") == []


@pytest.mark.parametrize("way", ["in", "out"])
def test_a_session_with_no_policy_one_way_leaves_its_link_unused(configs, way):
    families = configs[LEAF]["BGP_NEIGHBOR_AF"]
    key, family = next(iter(families.items()))
    families[key] = {field: v for field, v in family.items() if field != f"filter_list_{way}"}
    (message,) = messages(proof_of(configs), "LinkUnused")
    assert f"has no {way}bound policy" in message


@pytest.mark.parametrize("paths", [{}, {OURS: {"as_path_set_member": ["^65001$"]}}])
def test_a_filter_that_is_narrow_or_undefined_fails_the_proof(configs, paths):
    configs[LEAF]["AS_PATH_SET"] = paths
    assert "filter_list_in may filter routes" in messages(proof_of(configs), "Unmodelled")[0]


def test_link_local_neighbours_of_a_host_are_stated_and_a_managed_underlay_ends_them(configs):
    configs[LEAF]["INTERFACE"]["Ethernet0"] = {"ipv6_use_link_local_only": "enable"}
    assert any("link-local neighbours of Ethernet0" in e for e in proof_of(configs).exceptions)
    again = rendered(released.documents("ipv6-links"), configs)[LEAF]["INTERFACE"]
    enabled = {p for p, e in again.items() if e.get("ipv6_use_link_local_only") == "enable"}
    assert enabled == {"Ethernet12", "Ethernet16"}


def test_a_port_that_declares_bgp_is_given_no_session(configs):
    documents = released.documents("ipv6-links")
    spec_of(documents, LEAF)["ports"][0]["bgp"] = True
    tables = [table for table in configs[LEAF] if table.startswith("BGP_")]
    declared = rendered(documents)[LEAF]
    assert [t for t in declared if t.startswith("BGP_")] == tables
    assert all(declared[table] == configs[LEAF][table] for table in tables)


def test_a_switch_that_takes_no_set_is_warned_of_by_the_release_that_it_reports():
    configs = released.configs("ipv4")
    assert messages(proof_of(configs, "ipv4"), "Unpatchable") == []
    (message,) = messages(proof_of(configs, "ipv4", facts={LEAF: Facts("202505.1")}), "Unpatchable")
    assert "--allow-repair" in message

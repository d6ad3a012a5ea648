"""Importing switches that hold Railwright's own rules: today's, the last release's, or both."""

import copy
import random
import re

import pytest

from railwright.lab.twin_fabric.boot import running_twins
from tests import released
from tests.cli.conftest import command
from tests.fabrics import clos, intent, load, rendered, spec_of, topology_of, write
from tests.importers.test_switches import Imported
from tests.planner.samples import ALLOW, BLUE, RED, RED6, with_prefixes

LEAF, OWNERS = "leaf-0-0", ("red", "blue", "green")
JOBS = [intent("red/a", [0, 3]), intent("blue/b", [1, 4]), intent("green/c", [2])]
SERVICES = [
    {"name": "nas", "prefixes": ["10.9.0.0/24", "fd77::/64"]},
    {"name": "reds", "prefixes": ["10.9.1.0/24"], "tenants": ["red"]},
    {"name": "unlikely", "prefixes": ["128.0.0.0/1", "2000::/3"], "tenants": ["blue", "green"]},
]
VXLAN = {"protocol": "UDP", "port": 4789}


def fabric(services=SERVICES, **options):
    isolation = {"services": services, "allow": [*ALLOW, VXLAN]}
    documents = clos(rails=1, ipv6=True, isolation=isolation, **options)
    spec_of(documents, LEAF)["ports"][1]["bgp"] = True
    nas = {"name": "Ethernet40", "addresses": ["10.9.0.1/24"], "peer": {"external": "nas"}}
    spec_of(documents, "spine-0")["ports"].append(nas)
    return documents


def policy(topology):
    return {
        "protected": topology.protected,
        "allow": {*map(str, topology.fabric.spec.isolation.allow or ())},
        "hosts": {port: topology.ports[port].addresses for port in topology.hosts},
        "bgp": {port for port, spec in topology.ports.items() if spec.bgp},
    }


def reach(topology):
    return {owner: topology.services_of(owner) for owner in OWNERS}


def acls(configs):
    return {name: (c.get("ACL_TABLE"), c.get("ACL_RULE")) for name, c in configs.items()}


@pytest.mark.parametrize("mode", ["Enforce", "Audit"])
@pytest.mark.parametrize("prefixes", [{}, {"red": [RED, RED6], "blue": BLUE}])
def test_what_was_rendered_comes_back_and_renders_the_same_rules(mode, prefixes):
    documents = with_prefixes(fabric(mode=mode), **prefixes)
    configs, was = rendered([*documents, *JOBS]), topology_of(documents)
    imported = Imported(configs)
    assert (policy(imported.topology), reach(imported.topology)) == (policy(was), reach(was))
    assert imported.unknown.count("give Tenant") == 3 * bool(prefixes)
    assert not imported.refused + imported.invalid

    imported.fabric["mode"] = mode
    for port in was.hosts:
        peer = was.ports[port].peer
        imported.ports(port.switch)[port.name]["peer"] = {"node": peer.node, "nic": peer.nic}
    tenants = [document for document in documents if document["kind"] == "Tenant"]
    for tenant in tenants:
        tenant["spec"].pop("profiles", None)
    imported.fabric.update(qos="Managed", underlay="Managed")
    assert acls(rendered([*imported.documents, *tenants, *JOBS])) == acls(configs)


def test_a_service_that_all_present_tenants_reach_is_not_opened_to_the_absent():
    imported = Imported(rendered([*fabric(SERVICES[:1]), JOBS[0]]))
    assert {tuple(s["tenants"]) for s in imported.fabric["isolation"]["services"]} == {("red",)}
    assert "remove tenants to let all reach it" in imported.unknown


@pytest.mark.parametrize(
    ("mode", "jobs", "is_proposed"),
    [("Enforce", JOBS, False), ("Enforce", [], True), ("Audit", JOBS, True)],
)
def test_storage_that_the_rules_are_seen_to_drop_is_only_named(mode, jobs, is_proposed):
    imported = Imported(rendered([*fabric([], mode=mode), *jobs]))
    proposed = [service["prefixes"] for service in imported.fabric["isolation"]["services"]]
    assert proposed == [["10.9.0.0/24"]] * is_proposed
    assert ("Railwright's rules drop now: 10.9.0.0/24" in imported.unknown) != is_proposed


@pytest.mark.parametrize(("mode", "count"), [("Enforce", 1), ("Audit", 3)])
def test_a_session_that_default_deny_does_not_permit_sets_no_bgp(mode, count):
    configs = rendered(fabric(mode=mode))
    configs[LEAF]["BGP_PEER_RANGE"] = {"hosts": {"ip_range": ["10.128.0.0/9"]}}
    assert sum("bgp" in port for port in Imported(configs).ports(LEAF).values()) == count


def test_the_control_plane_tables_change_nothing():
    configs = rendered([*fabric(), *JOBS])
    text = Imported(configs).text
    for config in configs.values():
        names = {name for name, t in config["ACL_TABLE"].items() if t["type"] == "CTRLPLANE"}
        assert names >= {"RW_SSH", "RW_GNMI6", "RW_OTHER"}
        for table in ("ACL_TABLE", "ACL_RULE"):
            config[table] = {k: v for k, v in config[table].items() if k.split("|")[0] not in names}
    assert Imported(configs).text == text


def test_an_edited_drop_still_tells_what_is_protected():
    configs = rendered(clos(1, rails=1, spines=0))
    for rule in configs[LEAF]["ACL_RULE"].values():
        rule["PRIORITY"] = "7"
    assert Imported(configs).fabric["isolation"]["protectedPrefixes"] == ["10.128.0.0/9"]


def assert_is_the_released_fabric(imported, case):
    assert policy(imported.topology) == policy(topology_of(released.documents(case)))
    assert imported.unknown.count("give Tenant") == 3 * (case == "prefixes")
    assert not imported.refused
    # A file that gives no release is taken for 202505, which refuses the last release's route maps.
    assert [
        line
        for line in imported.invalid.splitlines()
        if not re.search(": \\S+ route_map_(in|out): 202505 refuses", line)
    ] == []
    storage = [released.STORAGE, *[released.STORAGE6] * (not case.startswith("ipv4"))]
    assert imported.fabric["isolation"]["services"] == [{"name": "external", "prefixes": storage}]


@pytest.mark.parametrize("case", released.CASES)
def test_the_last_releases_rules_are_read(case):
    imported = Imported(released.configs(case))
    assert_is_the_released_fabric(imported, case)
    assert "202505 refuses a session's route maps" in imported.invalid


@pytest.mark.parametrize("case", released.CASES)
def test_so_is_a_leaf_with_any_part_of_the_new_tables_or_of_the_old(case):
    def beside(name):
        table, bar, rule = name.partition("|")
        return f"{table}_B{bar}{rule}" if table.startswith("RW_ISOLATE") else name

    chance, upgraded = random.Random(13), rendered(released.documents(case), released.configs(case))
    for attempt in range(10):
        configs = released.configs(case)
        for name in (LEAF, "leaf-1-0"):
            old, new = configs[name], upgraded[name]
            old["ACL_TABLE_TYPE"] |= new["ACL_TABLE_TYPE"]
            old["ACL_TABLE"] |= {beside(key): table for key, table in new["ACL_TABLE"].items()}
            added = {beside(key): rule for key, rule in new["ACL_RULE"].items()}
            whole, part = (old["ACL_RULE"], added) if attempt % 2 else (added, old["ACL_RULE"])
            kept = chance.sample([*part], chance.randrange(len(part)) * (attempt > 1))
            old["ACL_RULE"] = whole | {key: part[key] for key in kept}
        assert_is_the_released_fabric(Imported(configs), case)


async def test_so_is_each_state_that_apply_takes_the_leaves_through(tmp_path):
    case, states = "prefixes", []
    async with running_twins(load(released.documents(case)), released.configs(case)) as twins:
        switches = twins.server.switches
        for switch in switches.values():
            switch.on_move = lambda _: states.append(
                {name: copy.deepcopy(each.config) for name, each in switches.items()}
            )
        path = write(tmp_path / "twins.yaml", twins.manifests)
        await command(f"apply -f {path} --state {released.state(case, tmp_path / 'state')}")
    old, new = "RW_ISOLATE", "RW_ISOLATE_B"
    seen = {tuple(name for name in (old, new) if name in s[LEAF]["ACL_TABLE"]) for s in states}
    assert seen >= {(old, new), (new,)}
    for configs in states:
        assert_is_the_released_fabric(Imported(configs), case)

"""A line card's ASIC forwards SSH to its card, from the sources that its one SSH table accepts."""

from ipaddress import ip_address, ip_network
from random import Random

from railwright.verify.proof import verify
from tests.chassis.systems import chassis
from tests.fabrics import rendered
from tests.planner.rig import Rig

ASIC = "c-1-0"


def ssh_tables(config):
    return [
        name for name, table in config["ACL_TABLE"].items() if "SSH" in table.get("services", ())
    ]


def verdicts(rig):
    rig.converge()
    findings = verify(rig.topology, {}, rig.configs).findings
    return rig.planner.switch_status(ASIC).reason, {finding.kind for finding in findings}


def test_its_one_ssh_table_accepts_all_but_the_hosts():
    rig = Rig(chassis())
    config = rig.configs[ASIC]
    (table,) = ssh_tables(config)
    rules = [rule for name, rule in config["ACL_RULE"].items() if name.startswith(f"{table}|")]
    assert {rule["PACKET_ACTION"] for rule in rules} == {"ACCEPT"}
    accepted = [ip_network(rule["SRC_IP"]) for rule in rules]
    sources = ("10.127.255.255", "10.128.0.1", "192.0.2.1")
    assert [any(ip_address(ip) in prefix for prefix in accepted) for ip in sources] == [
        True,
        False,
        True,
    ]
    assert verdicts(rig) == ("Converged", set())


def test_no_move_leaves_it_with_rules_but_none_for_ssh_or_snmp():
    """202505's caclmgrd would fail with a KeyError."""
    configs = rendered(chassis())
    bare = {
        name: {t: e for t, e in c.items() if not t.startswith("ACL_")}
        for name, c in configs.items()
    }
    rig, seen = Rig(chassis(), bare, twin={"shuffle": Random(1)}, allow_disruption=True), set()

    def note(twin):
        with_rules = {name.partition("|")[0] for name in twin.config.get("ACL_RULE", ())}
        tables = (twin.config["ACL_TABLE"][name] for name in with_rules)
        seen.add(frozenset(s for table in tables for s in table.get("services", ())) - {"NONE"})

    rig.twins[ASIC].on_move = note
    rig.converge()
    rig.unmanage(allow_disruption=True)
    assert len(seen) > 2
    assert all(services >= {"SSH", "SNMP"} for services in seen if services)


def test_the_sites_ssh_table_gets_no_second_that_could_widen_it():
    configs = rendered(chassis())
    site = {
        "ACL_TABLE": {"MGMT": {"type": "CTRLPLANE", "services": ["SSH"]}},
        "ACL_RULE": {
            "MGMT|OURS": {"PRIORITY": "9", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"}
        },
    }
    rig = Rig(chassis(), configs | {ASIC: configs[ASIC] | site})
    assert verdicts(rig) == ("Converged", set())
    assert ssh_tables(rig.configs[ASIC]) == ["MGMT"]


def test_with_hosts_in_both_ip_versions_it_says_that_it_is_open():
    assert verdicts(Rig(chassis(ipv6=True))) == ("LoginsOpen", {"LoginsOpen"})

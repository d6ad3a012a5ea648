"""Switches refuse logins from hosts, and from no one else, at every move."""

from random import Random

import pytest

from railwright.lab.twin.caclmgrd import input_chain
from tests.fabrics import ADOPTED, clos, isolation_rules, rendered, spec_of, stock
from tests.planner.rig import Rig

LEAF = "leaf-0-0"
HOSTS, SSH, GNMI = ("10.128.0.1", "fd00::1", "fe80::1"), 22, 8080
OTHERS = [
    (source, port, protocol)
    for source in ("192.0.2.1", "2001:db8::1")
    for port, protocol in ((SSH, "tcp"), (GNMI, "tcp"), (161, "udp"), (123, "udp"), (9100, "tcp"))
]


def fabric(**settings):
    return clos(3, rails=1, ipv6=True, **ADOPTED, **settings)


def adopted(site=(), documents=None, seed=0, **planner):
    """`site` has each table's services and the prefix that it accepts."""
    configs = stock(clos(3, rails=1, ipv6=True))
    for config in configs.values():
        for name, (services, prefix, matches) in dict(site).items():
            config["ACL_TABLE"][name] = {"type": "CTRLPLANE", "services": services}
            rule = {"PRIORITY": "9", "PACKET_ACTION": "ACCEPT", "SRC_IP": prefix}
            config["ACL_RULE"][f"{name}|ACCEPT"] = rule | matches
    rig = Rig(documents or fabric(), configs, twin={"shuffle": Random(seed)}, **planner)
    for twin in rig.twins.values():
        before = access(twin)

        def check(twin, before=before):
            # No move can open both IP versions at once. Railwright's own is never the one to wait.
            tables = twin.config["ACL_TABLE"].values()
            accepts = [table for table in tables if "ANY" in table.get("services", ())]
            is_managed_over_6 = ":" in rig.topology.switches[twin.name].spec.management.address
            for (ip, *_), was, now in zip(OTHERS, before, access(twin), strict=True):
                assert was == now or (len(accepts) == 1 and (":" in ip) != is_managed_over_6)
            assert not twin.control_plane.has_crashed
            # The accept also outranks caclmgrd's own drop of the switch's addresses.
            chain = twin.control_plane.chain
            if any(rule.source == "0.0.0.0/0" and rule.target == "ACCEPT" for rule in chain):
                assert ("10.128.0.1", GNMI) not in logins(twin)

        twin.on_move = check
    return rig


def access(twin):
    return [
        twin.control_plane.accepts(ip, port, protocol=protocol) for ip, port, protocol in OTHERS
    ]


def logins(twin, ports=(SSH, GNMI)):
    """A neighbour's packet with a TTL of 1 has a way in of its own."""
    accepts = twin.control_plane.accepts
    return {(ip, p) for ip in HOSTS for p in ports if accepts(ip, p, interface="Ethernet0", ttl=1)}


def status(rig):
    return rig.planner.switch_status(LEAF)


@pytest.mark.parametrize("address", ["leaf.invalid", "192.0.2.11", "2001:db8::11"])
@pytest.mark.parametrize(("seed", "version"), [*enumerate(["202605"] * 3), (0, "202505")])
def test_a_switch_with_no_rules_gets_them_with_approval_and_is_unmanaged_as_it_was(
    seed, version, address
):
    documents = fabric(version=version)
    spec_of(documents, LEAF)["management"]["address"] = address
    rig = adopted(documents=documents, seed=seed, operator=True)
    found = rig.configs
    rig.claim("red", "red", [0, 1])
    rig.converge()
    assert (status(rig).reason, rig.reason("red")) == ("LoginsOpen", "Isolated")
    assert len(logins(rig.twins[LEAF])) == 6
    rig.batches.approve(rig.batches.proposal(""))
    rig.converge()
    assert [len(batch) for batch in rig.opened] == [1, 1]
    assert (status(rig).reason, [*map(logins, rig.twins.values())]) == ("Converged", [set()] * 2)
    rig.unmanage()
    assert rig.configs == found


SITE = {
    "SSH_ONLY": (["SSH"], "192.0.2.0/24", {}),
    "GNMI_ONLY": (["EXTERNAL_CLIENT"], "192.0.2.0/24", {"L4_DST_PORT": str(GNMI)}),
}


def test_once_the_first_rule_is_in_the_rest_needs_no_new_approval():
    rig = adopted(operator=True)
    rig.converge()
    rig.batches.approve(rig.batches.proposal(""))
    rig.batches.open({LEAF: False})
    rig.round()
    rig.round()
    rig.restart(operator=True)
    rig.converge()
    assert (status(rig).reason, all(access(rig.twins[LEAF]))) == ("Converged", True)


def test_a_site_with_rules_keeps_them_working_and_is_not_asked():
    rig = adopted(SITE)
    assert ("10.128.0.1", GNMI) in logins(rig.twins[LEAF])
    rig.converge()
    assert (status(rig).reason, logins(rig.twins[LEAF])) == ("Converged", set())


def test_a_sites_rule_that_accepts_hosts_is_named():
    rig = adopted(SITE | {"ALL_SSH": (["SSH"], "10.0.0.0/8", {})})
    rig.converge()
    assert status(rig).reason == "LoginsOpen"
    assert status(rig).message.startswith("the site's ALL_SSH|ACCEPT accepts logins from hosts")


def test_when_the_site_adds_its_first_rule_ours_stops_accepting_everyone_with_approval():
    rig = adopted(allow_disruption=True)
    rig.converge()
    rig.restart(operator=True)
    twin = rig.twins[LEAF]
    twin.on_move = None
    twin.load("ACL_TABLE", "SSH_ONLY", {"type": "CTRLPLANE", "services": ["SSH"]})
    rule = {"PRIORITY": "9", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"}
    twin.load("ACL_RULE", "SSH_ONLY|ACCEPT", rule)
    rig.converge()
    assert (status(rig).reason, all(access(twin))) == ("LoginsOpen", True)
    rig.batches.approve(rig.batches.proposal(""))
    rig.converge()
    accepts = twin.control_plane.accepts
    assert (accepts("192.0.2.1", SSH), accepts("198.51.100.1", SSH)) == (True, False)
    assert not twin.control_plane.has_crashed


def test_rules_that_someone_removes_come_back_under_any_policy():
    rig = adopted(documents=fabric(drift="Report"), operator=True, allow_disruption=True)
    rig.converge()
    twin = rig.twins[LEAF]
    twin.on_move = None
    for name in twin.config["ACL_RULE"].keys() - isolation_rules(twin.config) - {"SITE|NO_TELNET"}:
        if "|RW_DROP" in name:
            twin.load("ACL_RULE", name, None)
    rig.restart(operator=True)
    assert logins(twin)
    rig.converge()
    assert not logins(twin)


def test_gnmi_is_closed_on_the_port_where_it_listens():
    rig = adopted(allow_disruption=True)
    rig.twins[LEAF].load("GNMI", "gnmi", {"port": "50052"})
    rig.converge()
    assert not logins(rig.twins[LEAF], [50052])


def test_ssh_and_the_rest_api_are_closed_on_every_port_where_they_listen():
    rig = adopted(SITE)
    twin = rig.twins[LEAF]
    twin.load("SSH_SERVER", "POLICIES", {"ports": "22,2222"})
    twin.load("FEATURE", "restapi", {"state": "enabled"})
    assert logins(twin, [2222, 8081])
    rig.converge()
    assert not logins(twin, [2222, 8081, 8090])


@pytest.mark.parametrize(
    ("accepted", "source", "reason"),
    [
        ("10.0.0.0/8", "10.250.0.5", "LoginsOpen"),
        ("10.250.0.0/24", "10.250.0.5", "Converged"),
        ("10.128.0.5/32", "10.128.0.5", "LoginsOpen"),
    ],
)
def test_no_drop_of_ours_shuts_out_whom_the_site_accepts(accepted, source, reason):
    rig = adopted(SITE | {"SSH_ONLY": (["SSH"], accepted, {})})
    rig.converge()
    accepts = rig.twins[LEAF].control_plane.accepts
    assert (accepts(source, SSH), accepts("10.128.0.1", SSH)) == (True, False)
    assert (accepts(source, GNMI, ttl=1), status(rig).reason) == (False, reason)


@pytest.mark.parametrize("seed", range(4))
def test_no_move_opens_a_login_when_the_protected_prefixes_change(seed):
    rig = adopted(seed=seed, allow_disruption=True)
    rig.converge()
    twin = rig.twins[LEAF]
    twin.on_move = lambda _: logins(twin) and pytest.fail("a login opened")
    for prefixes in (["10.100.0.0/16", "10.128.0.0/9"], ["10.128.0.0/10"]):
        rig.update_topology(fabric(isolation={"protectedPrefixes": [*prefixes, "fd00::/32"]}))
        assert (LEAF, "logins") in rig.converge()


def test_a_management_network_inside_the_protected_prefixes_is_not_shut_out():
    documents = fabric()
    spec_of(documents, LEAF)["management"]["address"] = "10.250.0.11"
    rig = adopted(documents=documents, allow_disruption=True)
    twin = rig.twins[LEAF]
    twin.load("MGMT_PORT", "eth0", {"admin_status": "up"})
    twin.load("MGMT_INTERFACE", "eth0|10.250.0.11/24", {"gwaddr": "10.250.0.1"})
    rig.converge()
    assert (twin.control_plane.accepts("10.250.0.200", GNMI), logins(twin)) == (True, set())


def test_a_loopback_stays_closed_to_everyone_as_on_a_stock_switch():
    chain = input_chain(rendered(clos())[LEAF])
    deciding = (r for r in chain if r.version == 4 and r.source == "0.0.0.0/0" and not r.ports)
    assert [(r.target, r.destination) for r in deciding] == [
        ("DROP", "10.0.0.1/32"),
        ("ACCEPT", ""),
    ]


def test_an_audit_refuses_no_one():
    rig = adopted(documents=fabric(mode="Audit"), allow_disruption=True)
    rig.converge()
    assert len(logins(rig.twins[LEAF])) == 6
    assert "RW_SSH" not in rendered(clos(mode="Audit"))[LEAF]["ACL_TABLE"]

import pytest

from railwright.configdb.config import Key, edited
from railwright.verify.proof import verify
from tests.fabrics import clos, intent, load, rendered

DOCUMENTS = [*clos(ipv6=True), intent("red/a", [0, 3]), intent("blue/b", [1])]
INPUTS = load(DOCUMENTS)
CONFIGS = rendered(DOCUMENTS)
LEAF = CONFIGS["leaf-0-0"]
DROPS = {
    r["PRIORITY"]: n for n, r in LEAF["ACL_RULE"].items() if n.startswith("RW_ISOLATE|RW_DROP")
}
DROP, FINAL_DROP = DROPS["100"], DROPS["20"]
PERMIT = next(n for n, rule in LEAF["ACL_RULE"].items() if rule.get("DST_IP") == "10.128.0.0/30")
RED_TO_BLUE = "n0 nic0 (leaf-0-0 Ethernet0, red) can reach n1 nic0 (leaf-0-0 Ethernet4, blue) at 10.128.0.4/31"


def findings(edits, status=None):
    """Merges each edit into leaf-0-0's entry, or with None removes the entry."""
    whole = {
        Key(t, k): fields and LEAF.get(t, {}).get(k, {}) | fields
        for (t, k), fields in edits.items()
    }
    configs = CONFIGS | {"leaf-0-0": edited(LEAF, whole)}
    return [
        str(f) for f in verify(INPUTS.topologies["f"], INPUTS.claims["f"], configs, status).findings
    ]


def test_what_was_rendered_is_proved():
    assert findings({}) == []


def test_an_over_wide_permit_is_named_with_its_victim():
    assert findings({("ACL_RULE", PERMIT): {"DST_IP": "10.128.0.0/29"}}) == [
        f"OverWidePermit: leaf-0-0 Ethernet0: over-wide permit {PERMIT}: {RED_TO_BLUE}"
    ]


@pytest.mark.parametrize(
    "rule",
    [
        {"IN_PORTS": "Ethernet8", "DST_IP": "10.128.0.0/31"},
        {"IN_PORTS": "Ethernet0", "DST_IP": "10.200.0.0/24"},
        {"PRIORITY": "100"},
    ],
    ids=["from an idle port", "to no host yet", "tied with the drop"],
)
def test_any_permit_beyond_an_owners_ports_is_over_wide(rule):
    planted = {"PRIORITY": "1000", "PACKET_ACTION": "FORWARD"} | rule
    found = findings({("ACL_RULE", "RW_ISOLATE|X"): planted})
    assert len(found) == 1
    assert "over-wide permit RW_ISOLATE|X" in found[0]


def test_a_permit_below_the_final_drop_is_harmless():
    assert (
        findings({("ACL_RULE", "RW_ISOLATE|X"): {"PRIORITY": "19", "PACKET_ACTION": "FORWARD"}})
        == []
    )


@pytest.mark.parametrize(
    "change",
    [None, {"DST_IP": "10.192.0.0/10"}, {"PACKET_ACTION": "ACCEPT"}, {"DSCP": "26"}],
    ids=["removed", "too narrow", "an action that SONiC rejects", "a match that the table lacks"],
)
def test_a_missing_default_drop_is_named(change):
    found = findings({("ACL_RULE", DROP): change, ("ACL_RULE", FINAL_DROP): change})
    assert [finding.split(":")[0] for finding in found] == ["MissingDrop", "NoDefaultDeny"]
    assert found[0] == (
        f"MissingDrop: leaf-0-0 Ethernet0, Ethernet4, Ethernet8: the default deny rule is missing, so {RED_TO_BLUE}"
    )


def test_a_drop_that_state_db_does_not_confirm_counts_as_missing():
    status = {
        n: dict.fromkeys([*c.get("ACL_TABLE", ()), *c.get("ACL_RULE", ())], "Active")
        for n, c in CONFIGS.items()
    }
    status["leaf-0-0"][FINAL_DROP] = "Pending creation"
    assert [finding.split(":")[0] for finding in findings({}, status)] == ["NoDefaultDeny"]


def test_an_unbound_port_is_named():
    assert findings({("ACL_TABLE", "RW_ISOLATE"): {"ports": ["Ethernet4", "Ethernet8"]}}) == [
        f"UnboundPort: leaf-0-0 Ethernet0: not bound to RW_ISOLATE, so {RED_TO_BLUE}"
    ]


def test_ipv6_is_proved_apart():
    (found,) = findings({("ACL_TABLE", "RW_ISOLATE6"): {"ports": ["Ethernet4", "Ethernet8"]}})
    assert found.startswith("UnboundPort: leaf-0-0 Ethernet0: not bound to RW_ISOLATE6")
    assert found.endswith("at fd00::4/127")


@pytest.mark.parametrize("table", [{"stage": "egress"}, None])
def test_a_table_that_does_not_filter_ingress_isolates_nothing(table):
    assert findings({("ACL_TABLE", "RW_ISOLATE"): table})[0].startswith(
        ("MissingDrop", "UnboundPort")
    )


def test_members_that_cannot_reach_each_other_are_named():
    (found,) = findings({("ACL_RULE", PERMIT): None})
    assert found.startswith(f"MembersCut: leaf-0-0 Ethernet0: {DROP} applies")


@pytest.mark.parametrize(("port", "cuts"), [("4791", True), ("23", False)])
def test_a_drop_in_another_table_wins_if_it_matches_roce(port, cuts):
    found = findings(
        {
            ("ACL_TABLE", "SITE"): {"type": "L3", "ports": ["Ethernet0"]},
            ("ACL_RULE", "SITE|X"): {"PRIORITY": "1", "PACKET_ACTION": "DROP", "L4_DST_PORT": port},
        }
    )
    assert [finding.split(" applies")[0] for finding in found] == [
        "MembersCut: leaf-0-0 Ethernet0: SITE|X"
    ] * cuts


def test_a_subnet_on_the_wrong_port_is_named():
    found = findings({("INTERFACE", "Ethernet0|10.128.0.0/31"): None})
    assert found[0].startswith(
        "AddressMismatch: leaf-0-0 Ethernet0: INTERFACE does not route 10.128.0.0/31"
    )


def test_a_pfc_mismatch_across_a_link_names_both_ends():
    assert findings({("PORT_QOS_MAP", "Ethernet12"): {"pfc_enable": "3,4"}}) == [
        "PfcMismatch: leaf-0-0 Ethernet12: PFC mismatch across the link: it pauses 3,4, but spine-0 Ethernet0 pauses 3"
    ]


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({("DSCP_TO_TC_MAP", "RW_CLASSES"): {"26": "1"}}, "DSCP 26 goes to traffic class 1"),
        ({("BUFFER_PG", "Ethernet0|3"): None}, "priority group 3 has no headroom"),
        ({("BUFFER_PG", "Ethernet0|2-4"): {"profile": "RW_INGRESS_LOSSY"}}, "has no headroom"),
        ({("PORT_QOS_MAP", "Ethernet0"): {"pfc_enable": ""}}, "PFC is off for priority 3"),
    ],
)
def test_a_lossless_class_that_is_lossy_is_named(edits, said):
    (found,) = findings(edits)
    assert found.startswith("LossyClass: leaf-0-0 Ethernet0")
    assert said in found


def site_acl(port, *rules, stage="ingress"):
    edits = {("ACL_TABLE", "SITE"): {"type": "L3", "stage": stage, "ports": [port]}}
    for rank, (action, matches) in enumerate(rules):
        edits["ACL_RULE", f"SITE|{rank}"] = {
            "PRIORITY": str(9 - rank),
            "PACKET_ACTION": action,
            **matches,
        }
    return [finding.split(":")[0] for finding in findings(edits)]


@pytest.mark.parametrize(
    ("port", "stage", "matches"),
    [
        ("Ethernet12", "ingress", {"DST_IP": "10.128.0.0/9"}),
        ("Ethernet12", "egress", {"DST_IP": "10.128.0.0/9"}),
        ("Ethernet0", "egress", {"DST_IP": "10.128.0.0/9"}),
        ("Ethernet0", "ingress", {"IP_PROTOCOL": "0x11"}),
        ("Ethernet0", "ingress", {"L4_DST_PORT_RANGE": "1024-65535"}),
        ("Ethernet0", "ingress", {"L4_SRC_PORT": "50000"}),
    ],
)
def test_any_drop_that_roce_may_meet_cuts_members(port, stage, matches):
    assert site_acl(port, ("DROP", matches), stage=stage) == ["MembersCut"]


@pytest.mark.parametrize(
    ("matches", "expected"),
    [
        ({"L4_DST_PORT_RANGE": "1024-65535"}, []),
        ({"L4_DST_PORT_RANGE": "4791-4792"}, ["MembersCut"]),
        ({"SRC_IP": "10.0.0.0/8"}, []),
        ({"L4_SRC_PORT": "50000"}, ["MembersCut"]),
    ],
)
def test_a_permit_above_a_sites_drop_counts_only_if_roce_and_its_sockets_meet_it(matches, expected):
    assert site_acl("Ethernet0", ("FORWARD", matches), ("DROP", {"IP_TYPE": "IPV4ANY"})) == expected


def test_a_redirect_in_any_table_is_named():
    assert site_acl("Ethernet0", ("REDIRECT:Ethernet4", {"DST_IP": "192.0.2.0/24"})) == ["Redirect"]


@pytest.mark.parametrize(
    "oddity", [{"IP_TYPE": "ANY"}, {"PRIORITY": "0x7d0"}, {"PACKET_ACTION": "TRANSIT"}]
)
def test_a_permit_that_may_or_may_not_install_is_taken_as_installed(oddity):
    rule = {"PRIORITY": "2000", "PACKET_ACTION": "FORWARD", "DST_IP": "10.128.0.0/9"} | oddity
    assert findings({("ACL_RULE", "RW_ISOLATE|X"): rule})[0].startswith("OverWidePermit")


def test_a_members_shut_port_and_an_undeclared_hosts_open_one_are_named():
    edits = {
        ("PORT", "Ethernet0"): {"admin_status": "down"},
        ("PORT", "Ethernet40"): {"admin_status": "up"},
        ("INTERFACE", "Ethernet40|10.129.0.0/31"): {"scope": "global"},
    }
    assert [finding.split(": ")[:2] for finding in findings(edits)] == [
        ["MembersCut", "leaf-0-0 Ethernet0"],
        ["UnboundPort", "leaf-0-0 Ethernet40"],
    ]


def test_computed_headroom_counts_only_under_the_dynamic_model():
    computed = {("BUFFER_PG", "Ethernet0|3"): {"profile": "NULL"}}
    assert "has no headroom" in findings(computed)[0]
    computed[("DEVICE_METADATA", "localhost")] = {"buffer_model": "dynamic"}
    assert "a port with no cable length" in findings(computed)[0]
    lengths = dict.fromkeys(LEAF["CABLE_LENGTH"]["AZURE"], "5m")
    assert findings(computed | {("CABLE_LENGTH", "AZURE"): lengths}) == []
    short = {("CABLE_LENGTH", "AZURE"): lengths | {"Ethernet0": "1m"}}
    assert "computed for 1 m of a 5 m cable" in findings(computed | short)[0]


def with_neighbours(*entries, shown=CONFIGS):
    neighbours = dict.fromkeys(shown, ()) | ({"leaf-0-0": entries} if entries else {})
    proof = verify(INPUTS.topologies["f"], INPUTS.claims["f"], CONFIGS, None, neighbours)
    return [(finding.kind, finding.ports) for finding in proof.findings]


@pytest.mark.parametrize("address", ["fd00::d", "fd00:1::1", "2001:db8:5::2", "192.0.2.2"])
def test_a_neighbour_outside_a_host_ports_subnets_is_named(address):
    assert with_neighbours(("Ethernet8", address)) == [("NeighbourLingers", ("Ethernet8",))]


def test_a_ports_own_neighbours_and_link_local_ones_are_no_fault():
    assert (
        with_neighbours(*(("Ethernet0", ip) for ip in ("10.128.0.1", "fd00::1", "fe80::9"))) == []
    )


def test_a_leaf_with_ipv6_hosts_must_show_its_neighbours():
    assert with_neighbours(shown=CONFIGS.keys() - {"spine-0"}) == []
    assert with_neighbours(shown=CONFIGS.keys() - {"leaf-0-0"}) == [("NeighboursUnread", ())]

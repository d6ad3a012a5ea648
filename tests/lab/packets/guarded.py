"""A fabric under today's rules, and the means to take each of its guards out."""

from copy import deepcopy
from functools import cache
from ipaddress import ip_address
from typing import Any, NamedTuple

from tests.fabrics import rendered, spec_of
from tests.lab.packets.fabrics import dual_stack, twins_of

ADDRESSING = ("ports", "prefixes")
"""With its ports' subnets, each owner has several prefixes. Otherwise it has one."""
VERSIONS = (4, 6)
OWNERS = {"n0": "red", "n3": "red", "n1": "blue", "n4": "blue", "n2": None, "n5": None}
BLUE, UNOWNED, VICTIM = "n1", "n2", "n3"
SERVICES = [
    {"name": "shared", "prefixes": ["192.0.2.0/28", "2001:db8:5::/124"]},
    {"name": "reds", "prefixes": ["192.0.2.16/28", "2001:db8:5::10/124"], "tenants": ["red"]},
]
SHARED = {4: "192.0.2.2", 6: "2001:db8:5::2"}
REDS = {4: "192.0.2.18", 6: "2001:db8:5::12"}
UNDECLARED = {4: "192.0.2.99", 6: "2001:db8:5::99"}
STORAGE_GATEWAY = {4: "192.0.2.1", 6: "2001:db8:5::1"}


def documents_of(addressing):
    documents = dual_stack("prefixes" if addressing == "prefixes" else "dual")
    spec_of(documents, "f")["isolation"]["services"] = deepcopy(SERVICES)
    if addressing == "prefixes":
        spec_of(documents, "blue")["fabrics"][0]["prefixes"].append("fd00:0:c9::/64")
    return documents


@cache
def configs_of(addressing):
    return rendered(documents_of(addressing))


def guarded_lab(lab_for, addressing, configs=None, **options):
    lab = lab_for(documents_of(addressing), twins_of(configs or configs_of(addressing)), **options)
    for version, length in ((4, 24), (6, 64)):
        for addresses in (SHARED, REDS, UNDECLARED):
            lab.assign("storage", f"{addresses[version]}/{length}", STORAGE_GATEWAY[version])
    return lab


def gateway(address):
    """The switch's end of a host's link."""
    return str(ip_address(address) - 1)


def link_local(lab, switch):
    """All of a switch's ports have the same."""
    mac = bytes.fromhex(lab.mac(switch).replace(":", ""))
    suffix = bytes([mac[0] ^ 2]) + mac[1:3] + b"\xff\xfe" + mac[3:]
    return str(ip_address("fe80::") + int.from_bytes(suffix))


def without(rule, *fields):
    return {field: value for field, value in rule.items() if field not in fields}


def _in_data_plane(*priorities):
    return lambda key, rule: key.startswith("RW_ISOLATE") and rule["PRIORITY"] in priorities


def _is_login_drop(key, rule):
    return key.startswith("RW_") and "ISOLATE" not in key and rule["PACKET_ACTION"] == "DROP"


_is_permit = _in_data_plane("1000", "900", "80", "70")
GUARDS = {
    "tunnels": (_in_data_plane("2000"), None),
    "first-hop": (_in_data_plane("1500", "1450"), None),
    "first-hop-sources": (_in_data_plane("1500", "1450"), ["SRC_IPV6"]),
    "solicitations": (_in_data_plane("1400"), None),
    "protected": (_in_data_plane("100"), None),
    "final": (_in_data_plane("20"), None),
    "protocols": (_is_permit, ["IP_PROTOCOL"]),
    "sources": (_is_permit, ["SRC_IP", "SRC_IPV6"]),
    "logins": (_is_login_drop, None),
}
"""Which rules each is in, and its fields there. With none, it is the whole rule."""


def take_out(twin, guards):
    """Leaves the switch with the rules that it booted with, less just these guards."""
    for key, rule in twin.saved["ACL_RULE"].items():
        for is_in, fields in (GUARDS[guard] for guard in guards):
            if rule and is_in(key, rule):
                rule = fields and without(rule, *fields)
        if rule != twin.config["ACL_RULE"].get(key):
            twin.load("ACL_RULE", key, rule)


class Way(NamedTuple):
    """An attempt to get round the rules."""

    attempt: Any
    guards: str
    """Each of these stops it alone, and nothing else does."""


def assert_only_guards_stop(ways, succeed, twins):
    """Each way fails, fails with any one of its guards left, and succeeds with all of them out.

    `succeed` makes a list of attempts, and tells of each whether it got through.
    """
    guards = {name: frozenset(way.guards.split()) for name, way in ways.items()}
    assert guards
    assert all(guards.values())
    trials = {frozenset(), *guards.values()}
    trials |= {own - {left} for own in guards.values() for left in own}
    wrong = []
    for out in sorted(trials, key=sorted):
        for twin in twins:
            take_out(twin, out)
        results = succeed([way.attempt for way in ways.values()])
        # Naming protocols in a permit only leaves the rest to these two deny rules.
        lifted = out | {"protocols"} if out >= {"protected", "final"} else out
        wrong += (
            f"without {sorted(out)}, {'passed' if passed else 'stopped'}: {name}"
            for name, passed in zip(ways, results, strict=True)
            if passed != (guards[name] <= lifted)
        )
    assert not wrong, "\n".join(wrong)

"""Fabrics for the lab. Most have the cables of tests/released, so that tests share their labs.

Red has n0 and n3, and blue n1 and n4. The first three nodes are on LEAF, and the rest on FAR_LEAF.
"""

from ipaddress import ip_interface

from railwright.lab.twin import TwinSwitch
from tests import released
from tests.fabrics import rendered, spec_of

LEAF, FAR_LEAF, SPINE = "leaf-0-0", "leaf-1-0", "spine-0"
_ROUTING = ("INTERFACE", "LOOPBACK_INTERFACE", "AS_PATH_", "BGP_", "ROUTE_")


def twins_of(configs, **options):
    return {name: TwinSwitch(name, config, **options) for name, config in configs.items()}


def dual_stack(case="dual"):
    """A released case's resources, with IPv6 on the links between switches and the loopbacks."""
    return with_ipv6_links(released.documents(case))


def with_ipv6_links(documents):
    for spec in (document["spec"] for document in documents if document["kind"] == "Switch"):
        links = (port["addresses"] for port in spec["ports"] if "switch" in port["peer"])
        for addresses in (spec["loopbacks"], *links):
            four = ip_interface(addresses[0])
            _, block, _, last = four.ip.packed
            addresses.append(f"fd01:{block + 1:x}::{last + 2:x}/{96 + four.network.prefixlen}")
    return documents


def with_every_form(documents):
    """Edits a fabric of six nodes and one spine, which LEAF then reaches by a port channel.

    n0 is on a port channel, n1 on a sub-interface, and n2 on a port channel's sub-interface. On
    FAR_LEAF, n3 and n4 share a VLAN, and n5 has a routed port.
    """
    ports = {name: spec_of(documents, name)["ports"] for name in (LEAF, FAR_LEAF, SPINE)}

    def bundle(switch, index, number, second, **peer):
        port = ports[switch][index]
        port["portChannel"] = f"PortChannel{number}"
        ports[switch].append(port | {"name": second, "peer": port["peer"] | peer})

    ports[LEAF][1]["interface"], ports[LEAF][2]["interface"] = "Ethernet4.100", "Po2.200"
    bundle(LEAF, 0, 1, "Ethernet16", nic="nic0b")
    bundle(LEAF, 2, 2, "Ethernet20", nic="nic0b")
    bundle(LEAF, 3, 3, "Ethernet24", port="Ethernet8")
    bundle(SPINE, 0, 3, "Ethernet8", port="Ethernet24")
    for port in ports[FAR_LEAF][:2]:
        port |= {"interface": "Vlan10", "addresses": ["10.129.0.1/24", "fd00:0:1::1/64"]}
    return documents


def released_dual_stack(case="dual"):
    """The release's configurations, routed as `dual_stack` says."""
    configs = released.configs(case)
    for name, config in rendered(dual_stack(case)).items():
        configs[name] |= {t: entries for t, entries in config.items() if t.startswith(_ROUTING)}
    return configs


def without_acls(configs):
    return {
        name: {table: entries for table, entries in config.items() if not table.startswith("ACL_")}
        for name, config in configs.items()
    }


def loopback(twin, version=4):
    keys = (key.partition("|")[2] for key in twin.config["LOOPBACK_INTERFACE"] if "|" in key)
    return next(str(a.ip) for a in map(ip_interface, keys) if a.version == version)


def load(twin, tables):
    """Writes entries as someone on the switch's shell could. None removes one."""
    for table, entries in tables.items():
        for key, entry in entries.items():
            twin.load(table, key, entry)


def acl(name, ports, *rules, stage="ingress"):
    """The tables for an ACL of a type of its own. Rules are in descending priority."""
    fields = sorted({field for rule in rules for field in rule})
    actions = [field for field in fields if field.endswith("_ACTION")]
    matches = [field for field in fields if field not in actions]
    return {
        "ACL_TABLE_TYPE": {name: {"MATCHES": matches, "ACTIONS": actions, "BIND_POINTS": ["PORT"]}},
        "ACL_TABLE": {name: {"type": name, "stage": stage, "ports": ports}},
        "ACL_RULE": {
            f"{name}|R{number}": {"PRIORITY": str(900 - number), **rule}
            for number, rule in enumerate(rules)
        },
    }

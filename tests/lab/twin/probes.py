"""Entries on and around the edges of what SONiC's YANG models allow, made from the models."""

import re
import runpy
from functools import cache

from tests.shared import SHARED

MAC = "02:00:00:00:00:01"
POLICER = {"meter_type": "bytes", "mode": "tr_tcm", "cir": "10", "cbs": "10"}
MACSEC = {"primary_cak": "0" * 66, "primary_ckn": "0" * 32}
RULE = {"PRIORITY": "1"}
PEER = {"local_addr": "10.0.0.0"}
MAPS = """
    DSCP_TO_TC_MAP DOT1P_TO_TC_MAP TC_TO_DSCP_MAP TC_TO_QUEUE_MAP TC_TO_PRIORITY_GROUP_MAP
    MAP_PFC_PRIORITY_TO_QUEUE PFC_PRIORITY_TO_PRIORITY_GROUP_MAP
"""
NAMED = """
    SCHEDULER WRED_PROFILE ROUTE_MAP_SET PREFIX_SET AS_PATH_SET COMMUNITY_SET EXTENDED_COMMUNITY_SET
    VXLAN_TUNNEL MIRROR_SESSION
"""

# One entry of each table that another can refer to. Most are named A.
REFERENTS = {
    "DEVICE_METADATA": {"localhost": {"bgp_asn": "1"}},
    "PORT": {"Ethernet0": {"lanes": "0", "speed": "1000"}},
    "PORTCHANNEL": {"PortChannel1": {"admin_status": "up"}},
    "LOOPBACK_INTERFACE": {"Loopback0": {}},
    "MGMT_PORT": {"eth0": {}},
    "VRF": {"VrfA": {}},
    "VLAN": {"Vlan2": {}},
    "VNET": {"A": {"vxlan_tunnel": "A", "vni": "1"}},
    "BGP_GLOBALS": {"default": {}},
    "BGP_NEIGHBOR": {"default|10.0.0.1": {}},
    "BGP_PEER_GROUP": {"default|A": {}},
    "BUFFER_POOL": {"A": {"type": "both", "mode": "static"}},
    "BUFFER_PROFILE": {"A": {"pool": "A", "size": "0"}},
    "ACL_TABLE_TYPE": {"A": {"MATCHES": ["TCP_FLAGS"], "BIND_POINTS": ["PORT"]}},
    "ACL_TABLE": {"A": {"type": "A"}, "L2": {"type": "L2"}},
    "POLICER": {"A": POLICER},
    "MACSEC_PROFILE": {"A": MACSEC},
    "SRV6_MY_LOCATORS": {"A": {"prefix": "fc00::"}},
    **{table: {"A": {}} for table in NAMED.split()},
    **{table: {"A": {"1": "1"}} for table in MAPS.split()},
}
# With those, a valid entry for each form of key. The models name the entries of containers.
SEEDS = {
    "ACL_RULE": {"A|R": RULE, "L2|R": RULE},
    "BGP_GLOBALS_AF": {"default|ipv4_unicast": {}, "default|l2vpn_evpn": {}},
    "BGP_GLOBALS_AF_NETWORK": {"default|ipv4_unicast|10.0.0.0/8": {}},
    "BGP_GLOBALS_AF_AGGREGATE_ADDR": {"default|ipv4_unicast|10.0.0.0/8": {}},
    "BGP_GLOBALS_LISTEN_PREFIX": {"default|10.0.0.0/8": {}},
    "BGP_INTERNAL_NEIGHBOR": {"10.0.0.1": PEER},
    "BGP_VOQ_CHASSIS_NEIGHBOR": {"10.0.0.1": PEER},
    "BGP_MONITORS": {"10.0.0.1": {}},
    "BGP_NEIGHBOR": {"10.0.0.1": {}},
    "BGP_NEIGHBOR_AF": {"default|10.0.0.1|ipv4_unicast": {}},
    "BGP_PEER_GROUP_AF": {"default|A|ipv4_unicast": {}},
    "BGP_PEER_RANGE": {"A": {}, "VrfA|A": {}},
    "BGP_SENTINELS": {"A": {}},
    "BUFFER_PG": {"Ethernet0|3": {"profile": "A"}},
    "BUFFER_QUEUE": {"Ethernet0|3": {"profile": "A"}},
    "BUFFER_PORT_EGRESS_PROFILE_LIST": {"Ethernet0": {}},
    "BUFFER_PORT_INGRESS_PROFILE_LIST": {"Ethernet0": {}},
    "CABLE_LENGTH": {"A": {"Ethernet0": "1m"}},
    "DEFAULT_LOSSLESS_BUFFER_PARAMETER": {"A": {"default_dynamic_th": "0"}},
    "DEVICE_NEIGHBOR": {"A": {}},
    "DEVICE_NEIGHBOR_METADATA": {"A": {}},
    "FEATURE": {"A": {}},
    "GNMI_CLIENT_CERT": {"A": {"role": ["A"]}},
    "INTERFACE": {"Ethernet0": {}, "Ethernet0|10.0.0.0/31": {}},
    "LOOPBACK_INTERFACE": {"Loopback0|10.0.0.0/32": {}},
    "LOSSLESS_TRAFFIC_PATTERN": {"A": {"mtu": "1", "small_packet_percentage": "1"}},
    "MGMT_INTERFACE": {"eth0|10.0.0.2/24": {"gwaddr": "10.0.0.1"}},
    "MIRROR_SESSION": {"B": {"type": "SPAN"}},
    "NEIGH": {"Vlan2|10.0.0.1": {}},
    "PFC_WD": {"Ethernet0": {}, "GLOBAL": {"POLL_INTERVAL": "200"}},
    "POLICER": {mode: POLICER | {"mode": mode} for mode in ("sr_tcm", "storm")},
    "PORT_QOS_MAP": {"Ethernet0": {}},
    "PORT_STORM_CONTROL": {"Ethernet0|broadcast": {}},
    "PORTCHANNEL_INTERFACE": {"PortChannel1": {}, "PortChannel1|10.0.0.0/31": {}},
    "PORTCHANNEL_MEMBER": {"PortChannel1|Ethernet0": {}},
    "PREFIX": {"A|1|10.0.0.0/8|exact": {}, "A|10.0.0.0/8|exact": {}},
    "QUEUE": {"Ethernet0|3": {}},
    "ROUTE_MAP": {"A|1": {}},
    "ROUTE_REDISTRIBUTE": {"default|connected|bgp|ipv4": {}},
    "SCHEDULER": {"B": {"cir": "10", "pir": "10"}},
    "SFLOW_COLLECTOR": {"A": {"collector_ip": "10.0.0.1"}},
    "SFLOW_SESSION": {"Ethernet0": {}, "all": {}},
    "SRV6_MY_SIDS": {"A|fc00::/48": {}},
    "STATIC_ROUTE": {"10.0.0.0/8": {}, "default|10.0.0.0/8": {}},
    "SUBNET_DECAP": {"A": {"src_ip": "10.0.0.0/8", "src_ip_v6": "fc00::/7"}},
    "SYSTEM_DEFAULTS": {"A": {}},
    "SYSTEM_PORT": {"card|asic0|Ethernet0": {}},
    "VLAN_INTERFACE": {"Vlan2": {}, "Vlan2|10.0.0.1/24": {}},
    "VLAN_MEMBER": {"Vlan2|Ethernet0": {"tagging_mode": "tagged"}},
    "VLAN_SUB_INTERFACE": {"Ethernet0.2": {}, "Po1.2": {"vlan": "2"}, "Po1.2|10.0.0.0/31": {}},
    "VOQ_INBAND_INTERFACE": {"Ethernet-IB0": {}, "Ethernet-IB0|10.0.0.0/32": {}},
    "VXLAN_EVPN_NVO": {"A": {"source_vtep": "A"}},
    "VXLAN_TUNNEL_MAP": {"A|A": {"vlan": "Vlan2", "vni": "1"}},
}
NAMES = ["A", "Ethernet0", "PortChannel1", "Loopback0", "eth0", "VrfA", "default", "Vlan2"]
PATTERNED = [
    *("10.0.0.1", "10.0.0.0/8", "10.0.0.0/33", "fc00::1", "fc00::/7", MAC, f"{MAC}/{MAC}"),
    *("0", "7", "8", "16", "64", "256", "3-4", "0-4", "3,4", "5m", "0x800", "0x0800", "0x12/0xff"),
    *("true", "true,false", "VrfA,default", "Vlan1", "Vlan4095", "Eth0.2", "/a/b.cer", "/b.key"),
]


@cache
def compiled_tables(release):
    """Each table's container, as yanglint compiles it."""
    models = runpy.run_path(str(SHARED / "tools/sonic-yang-check"))["Models"](release)
    return {name: table for name, (_, table) in models.tables.items()}


def below(statement, *keywords):
    for inner in statement.body:
        if inner.keyword in keywords:
            yield inner
        yield from below(inner, *keywords)


def words_for(leaf):
    words = ["A", "?", ""]
    for kind in below(leaf, "type"):
        if bits := re.fullmatch(r"u?int(\d+)", kind.name):
            limits = re.findall(r"-?\d+", kind.value("range") or f"0 {2 ** int(bits[1]) - 1}")
            words += [str(int(limit) + step) for limit in limits for step in (-1, 0, 1)]
        for limit in map(int, re.findall(r"\d+", kind.value("length") or "")):
            words += ["A" * limit, "A" * (limit + 1)]
        for pattern in (inner.name for inner in kind.body if inner.keyword == "pattern"):
            words += pattern.split("|") if re.fullmatch(r"[-\w|]*", pattern) else PATTERNED
        words += [inner.name for inner in kind.body if inner.keyword == "enum"]
        words += {"leafref": NAMES, "boolean": ["true", "True"]}.get(kind.name, [])
    return dict.fromkeys(words)


def variants(node, key, entry):
    """The entry with one part of its key or one field changed, and without each field."""
    yield key, entry
    yield key, entry | {"unknown": "1"}
    for field in entry:
        yield key, {name: value for name, value in entry.items() if name != field}
    parts, leaves = key.split("|"), node.children("leaf")
    for at, name in enumerate(node.keys):
        for word in filter(None, words_for(leaves[name])):
            yield "|".join([*parts[:at], word, *parts[at + 1 :]]), entry
    for row in node.children("list").values():
        (name, value), (names, values) = *entry.items(), row.children("leaf").values()
        yield from ((key, {word: value}) for word in words_for(names))
        yield from ((key, {name: word}) for word in words_for(values))
    for field, leaf in node.fields.items():
        words = words_for(leaf)
        if leaf.keyword == "leaf-list":
            words = [[word] for word in words if word] + [[], ["1", "2"], ["Ethernet0", "Vlan2"]]
        yield from ((key, entry | {field: value}) for value in words)


def probes(release, table):
    """Configurations that differ from a valid one in one entry, each with that entry's key."""
    container = compiled_tables(release)[table]
    containers = container.children("container")
    seeds = {key: {} for key in containers} | REFERENTS.get(table, {}) | SEEDS.get(table, {})
    nodes = {len(node.keys): node for node in container.children("list").values()}
    nodes = {key: containers.get(key) or nodes.get(key.count("|") + 1) for key in seeds}
    seeds = {key: entry for key, entry in seeds.items() if nodes[key]}
    base = _referents_of(release, table)
    for seed, seed_entry in seeds.items():
        others = {
            key: entry for key, entry in seeds.items() if key != seed or key in base.get(table, ())
        }
        for key, entry in variants(nodes[seed], seed, seed_entry):
            yield key, base | {table: others | {key: entry}}


def _referents_of(release, table):
    """Only the tables that this one's model refers to, recursively, to keep it quick."""
    needed, pending = {}, [table]
    while pending:
        statements = below(compiled_tables(release)[pending.pop()], "path", "must", "when")
        for name in re.findall(r"\w+", " ".join(statement.name for statement in statements)):
            if name in REFERENTS and name not in needed:
                needed[name] = REFERENTS[name]
                pending.append(name)
    return needed

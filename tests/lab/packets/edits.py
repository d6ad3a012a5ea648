"""Random edits to the switches of `guarded`, harmless and not.

Each takes a source of randomness and the configurations, and gives a switch and entries to write.
"""

from ipaddress import ip_interface

from tests.lab.packets.fabrics import FAR_LEAF, LEAF, SPINE, acl
from tests.lab.packets.guarded import REDS, SHARED, UNDECLARED, VERSIONS, without

SOURCE, DESTINATION = {4: "SRC_IP", 6: "SRC_IPV6"}, {4: "DST_IP", 6: "DST_IPV6"}
HOST_PORTS = ["Ethernet0", "Ethernet4", "Ethernet8"]
PRIORITIES = [5, 10, 20, 21, 70, 80, 99, 100, 101, 500, 900, 1000, 1499, 1500, 2000, 2001, 9000]
ELSEWHERE = {4: "198.51.100.9", 6: "2001:db8:9::9"}


def _switch(random):
    """Most probes start at LEAF."""
    return random.choice([LEAF, LEAF, LEAF, FAR_LEAF, SPINE])


def _ports(config):
    return [key for key in config["INTERFACE"] if "|" not in key]


def _some(random, items):
    return random.sample(items, random.randint(1, len(items)))


def _subnets(config, version):
    found = (key.split("|") for key in config["INTERFACE"] if "|" in key)
    subnets = ((port, ip_interface(address)) for port, address in found)
    return [(p, a) for p, a in subnets if a.version == version and a.network.num_addresses > 1]


def _next_door(random, config, version):
    """A port, and the address at the far end of its cable."""
    port, own = random.choice(_subnets(config, version))
    return port, next(str(address) for address in own.network.hosts() if address != own.ip)


def _address(random, configs, version):
    others = [known[version] for known in (SHARED, REDS, UNDECLARED, ELSEWHERE, ELSEWHERE)]
    _, cabled = _next_door(random, configs[random.choice([LEAF, FAR_LEAF])], version)
    return random.choice([cabled, random.choice(others)])


def _prefix(random, configs, version):
    longest = {4: 32, 6: 128}[version]
    length = longest - random.choice([0, 0, 1, 1, 2, 4, 8, 23, longest])
    return str(ip_interface(f"{_address(random, configs, version)}/{length}").network)


def _matches(random, configs, version):
    choices = [
        {SOURCE[version]: _prefix(random, configs, version)},
        {DESTINATION[version]: _prefix(random, configs, version)},
        {DESTINATION[version]: _prefix(random, configs, version)},
        {"IP_PROTOCOL": random.choice(["1", "4", "6", "17", "41", "43", "47", "58", "60", "132"])},
        {"L4_DST_PORT": random.choice(["9", "22", "23", "179", "4789", "4791", "50000"])},
        {"L4_SRC_PORT": random.choice(["23", "49152"])},
        {"IN_PORTS": ",".join(sorted(_some(random, HOST_PORTS)))},
        {"IP_TYPE": random.choice(["IPV4ANY", "IPV6ANY", "IP", "ANY", "IPV4", "NON_IP"])},
        {"DSCP": random.choice(["0", "26", "63"])},
        {"TCP_FLAGS": random.choice(["0x02/0x12", "0x10/0x10"])},
    ]
    chosen = random.sample(choices, random.choice([1, 1, 2, 3]))
    return {field: value for match in chosen for field, value in match.items()}


def _action(random):
    return {"PACKET_ACTION": random.choice(["DROP", "FORWARD"])}


def _isolation_rule(random, configs):
    """Each priority is as likely as another, however many rules it has."""
    switch = random.choice([LEAF, LEAF, FAR_LEAF])
    rules = {k: r for k, r in configs[switch]["ACL_RULE"].items() if k.startswith("RW_ISOLATE")}
    priority = random.choice(sorted({rule["PRIORITY"] for rule in rules.values()}))
    key = random.choice(sorted(key for key in rules if rules[key]["PRIORITY"] == priority))
    return switch, key, rules[key], 6 if key.startswith("RW_ISOLATE6") else 4


def priority(random, configs):
    switch, key, rule, _ = _isolation_rule(random, configs)
    return switch, {"ACL_RULE": {key: rule | {"PRIORITY": str(random.choice(PRIORITIES))}}}


def rule_field(random, configs):
    switch, key, rule, version = _isolation_rule(random, configs)
    fewer = without(
        rule, random.choice(sorted(rule.keys() - {"PRIORITY", "PACKET_ACTION"} or [""]))
    )
    other = rule | _matches(random, configs, version)
    return switch, {
        "ACL_RULE": {key: random.choice([fewer, fewer, other, other, rule | _action(random)])}
    }


def lost_rule(random, configs):
    switch, key, *_ = _isolation_rule(random, configs)
    return switch, {"ACL_RULE": {key: None}}


def added_rule(random, configs):
    switch, key, _, version = _isolation_rule(random, configs)
    rule = {"PRIORITY": str(random.choice(PRIORITIES)), **_action(random)}
    name = f"{key.partition('|')[0]}|ADDED_{random.randrange(99)}"
    return switch, {"ACL_RULE": {name: rule | _matches(random, configs, version)}}


def binding(random, configs):
    name = random.choice(["RW_ISOLATE", "RW_ISOLATE6"])
    changes = [
        {"ports": _some(random, HOST_PORTS)},
        {"ports": [*HOST_PORTS, random.choice(["Ethernet12", "Ethernet20", "Ethernet24"])]},
        {"stage": "egress"},
        {"type": random.choice(["L3", "L3V6", "MIRROR", "RW_V4_3"])},
    ]
    table = configs[LEAF]["ACL_TABLE"][name] | random.choice(changes)
    return LEAF, {"ACL_TABLE": {name: table}}


def _table(random, configs, switch, actions, stage="ingress"):
    rules = [_matches(random, configs, random.choice(VERSIONS)) | action for action in actions]
    if stage == "egress":
        rules = [without(rule, "IN_PORTS") for rule in rules]
    ports = _some(random, _ports(configs[switch]))
    return acl(f"SITE_{random.randrange(3)}_{stage}", ports, *rules, stage=stage)


def extra_table(random, configs):
    switch, actions = _switch(random), [_action(random) for _ in range(random.randint(1, 3))]
    return switch, _table(random, configs, switch, actions, random.choice(["ingress", "egress"]))


def redirect(random, configs):
    switch = _switch(random)
    port, address = _next_door(random, configs[switch], 4)
    actions = [{"PACKET_ACTION": f"REDIRECT:{port}"}, {"REDIRECT_ACTION": f"{address}@{port}"}]
    return switch, _table(random, configs, switch, [random.choice(actions)])


def mirror(random, configs):
    switch = _switch(random)
    ports = _ports(configs[switch])
    span = {"type": "SPAN", "dst_port": random.choice([*ports, "Ethernet40", "Ethernet44"])}
    erspan = {"type": "ERSPAN", "src_ip": "10.0.0.1", "dst_ip": _address(random, configs, 4)}
    session = random.choice([span, span, erspan])
    if random.getrandbits(1):
        tables = _table(random, configs, switch, [{"MIRROR_INGRESS_ACTION": "copy"}])
        return switch, tables | {"MIRROR_SESSION": {"copy": session}}
    source = random.choice([port for port in ports if port != session.get("dst_port")])
    session |= {"src_port": source, "direction": random.choice(["RX", "TX", "BOTH"])}
    return switch, {"MIRROR_SESSION": {"copy": session}}


def vlan(random, configs):
    switch, number = _switch(random), random.choice(["10", "20"])
    name, config = f"Vlan{number}", configs[switch]
    ports = random.sample([*_ports(config), *(f"Ethernet{n}" for n in range(48, 72, 4))], 2)
    members = {f"{name}|{port}": {"tagging_mode": "untagged"} for port in ports}
    tables = {"VLAN": {name: {"vlanid": number}}, "VLAN_MEMBER": members}
    tables["INTERFACE"] = {k: None for k in config["INTERFACE"] if k.partition("|")[0] in ports}
    if random.getrandbits(1):
        address = f"{_address(random, configs, 4)}/{random.choice([24, 31])}"
        tables["VLAN_INTERFACE"] = {name: {}, f"{name}|{address}": {}}
    return switch, tables


def static_route(random, configs):
    switch, version = _switch(random), random.choice(VERSIONS)
    port, address = _next_door(random, configs[switch], version)
    hops = [{"nexthop": address}, {"nexthop": address, "ifname": port}, {"blackhole": "true"}]
    key = f"default|{_prefix(random, configs, version)}"
    return switch, {"STATIC_ROUTE": {key: random.choice(hops)}}


def neighbour(random, configs):
    switch, version = _switch(random), random.choice(VERSIONS)
    key = f"{random.choice(_ports(configs[switch]))}|{_address(random, configs, version)}"
    return switch, {"NEIGH": {key: {"neigh": "02:00:00:00:00:99", "family": f"IPv{version}"}}}


def address(random, configs):
    switch, version = _switch(random), random.choice(VERSIONS)
    added = f"{_address(random, configs, version)}/{ {4: 32, 6: 128}[version] }"
    changes = [
        {"LOOPBACK_INTERFACE": {"Loopback2": {}, f"Loopback2|{added}": {}}},
        {"INTERFACE": {f"{random.choice(_ports(configs[switch]))}|{added}": {}}},
        {"INTERFACE": {random.choice([k for k in configs[switch]["INTERFACE"] if "|" in k]): None}},
    ]
    return switch, random.choice(changes)


def tunnel(random, configs):
    switch = _switch(random)
    end = str(random.choice(_subnets(configs[switch], 4))[1].ip)
    changes = [
        {"TUNNEL": {"MuxTunnel0": {"tunnel_type": "IPINIP", "dst_ip": end}}},
        {"VXLAN_TUNNEL": {"end": {"src_ip": end}}},
        {"NVGRE_TUNNEL": {"end": {"src_ip": end}}},
        {"SYSTEM_DEFAULTS": {"ip_decap": {"status": random.choice(["enabled", "disabled"])}}},
    ]
    return switch, random.choice(changes)


def routing(random, configs):
    switch = _switch(random)
    table = random.choice(["BGP_NEIGHBOR", "BGP_NEIGHBOR_AF", "ROUTE_REDISTRIBUTE", "PORT"])
    keys = _ports(configs[switch]) if table == "PORT" else sorted(configs[switch].get(table, ()))
    if not keys:
        return switch, {}
    key = random.choice(keys)
    shut = configs[switch][table][key] | {"admin_status": "down"}
    return switch, {table: {key: None if table == "ROUTE_REDISTRIBUTE" else shut}}


def control_plane(random, configs):
    switch, version = _switch(random), random.choice(VERSIONS)
    config = configs[switch]
    tables = sorted(name for name, t in config["ACL_TABLE"].items() if t["type"] == "CTRLPLANE")
    name = random.choice(tables)
    key = random.choice(sorted(k for k in config["ACL_RULE"] if k.partition("|")[0] in tables))
    services = {"services": [random.choice(["SSH", "SNMP", "NTP", "ANY", "EXTERNAL_CLIENT"])]}
    rule = {
        "PRIORITY": random.choice(["5", "999", "9999", "10000"]),
        "PACKET_ACTION": random.choice(["ACCEPT", "ACCEPT", "DROP"]),
        SOURCE[version]: _prefix(random, configs, version),
    } | random.choice([{}, {"L4_DST_PORT": "8080"}])
    site = random.choice(["A_SITE", "Z_SITE"])
    changes = [
        {"ACL_RULE": {key: None}},
        {"ACL_RULE": {key: config["ACL_RULE"][key] | {"PRIORITY": rule["PRIORITY"]}}},
        {"ACL_RULE": {key: rule}},
        {"ACL_RULE": {f"{name}|ADDED": rule}},
        {"ACL_TABLE": {name: config["ACL_TABLE"][name] | services}},
        {"ACL_TABLE": {site: {"type": "CTRLPLANE"} | services}, "ACL_RULE": {f"{site}|R": rule}},
    ]
    return switch, random.choice(changes)


def harmless(random, configs):
    switch = _switch(random)
    port = random.choice(_ports(configs[switch]))
    changes = [
        {"NTP_SERVER": {ELSEWHERE[4]: {}}},
        {"SYSLOG_SERVER": {ELSEWHERE[6]: {}}},
        {"PORT": {port: configs[switch]["PORT"][port] | {"description": "moved"}}},
    ]
    return switch, random.choice(changes)


EDITS = [
    *[priority, rule_field, added_rule, extra_table, control_plane] * 3,
    *[lost_rule, static_route] * 2,
    *[binding, redirect, mirror, vlan, neighbour, address, tunnel, routing, harmless],
]


def edited(config, tables):
    merged = config | {table: config.get(table, {}) | entries for table, entries in tables.items()}
    kept = {t: {k: e for k, e in entries.items() if e is not None} for t, entries in merged.items()}
    return {table: entries for table, entries in kept.items() if entries}

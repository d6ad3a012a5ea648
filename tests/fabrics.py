"""Resources for tests, as data that a test may edit before it is loaded."""

import json
from ipaddress import IPv4Address

import yaml

from railwright.api.base import API_VERSION
from railwright.compiler.factory import factory_config
from railwright.manifests.loading import Loaded
from railwright.manifests.parse import ref_of
from railwright.planner.render import render
from railwright.topology.claims import Claim
from railwright.topology.inputs import checked
from railwright.topology.sharing import hosts_beside

HWSKU = "Arista-7060X6-64PE-B-O128"
MANAGED = {"mode": "Enforce", "qos": "Managed", "underlay": "Managed", "tuning": "Always"}
ADOPTED = {"qos": "Adopt", "underlay": "External", "tuning": "Disabled"}


def resource(kind, name, spec, **metadata):
    return {
        "apiVersion": API_VERSION,
        "kind": kind,
        "metadata": {"name": name, **metadata},
        "spec": spec,
    }


def intent(key, nodes, **spec):
    namespace, name = key.split("/")
    members = [{"node": f"n{node}"} for node in nodes]
    return resource(
        "FabricIntent", name, {"fabric": "f", "members": members, **spec}, namespace=namespace
    )


def clos(
    nodes=6,
    rails=2,
    per_leaf=3,
    spines=1,
    *,
    version="202605",
    ipv6=False,
    planes=False,
    isolation=(),
    **fabric,
):
    """Fabric `f`: nodes `n0`…, leaves `leaf-GROUP-RAIL`, tenants red, blue and (by job) green.

    With `planes`, each rail is a plane, and has spines `spine-NUMBER-RAIL` of its own.
    """
    switches = {}

    def switch(name, role):
        number = len(switches) + 1
        spec = {
            "fabric": "f",
            "role": role,
            "hwsku": HWSKU,
            "sonicVersion": version,
            "management": {"address": f"{name}.invalid"},
            "asn": 64000 if role == "Spine" else 64000 + number,
            "loopbacks": [f"{IPv4Address('10.0.0.0') + number}/32"],
            "ports": [],
            **({"plane": int(name.rpartition("-")[2])} if planes else {}),
        }
        return switches.setdefault(name, resource("Switch", name, spec))["spec"]["ports"]

    def next_name(ports):
        return f"Ethernet{4 * len(ports)}"

    for node in range(nodes):
        for rail in range(rails):
            ports, offset = (
                switch(f"leaf-{node // per_leaf}-{rail}", "Leaf"),
                2 * (node * rails + rail),
            )
            addresses = [
                f"{IPv4Address('10.128.0.0') + offset}/31",
                *[f"fd00::{offset:x}/127"] * ipv6,
            ]
            peer = {"node": f"n{node}", "nic": f"nic{rail}", "rail": rail}
            ports.append({"name": next_name(ports), "addresses": addresses, "peer": peer})
    link = IPv4Address("10.64.0.0")
    for leaf in list(switches):
        own = f"-{leaf.rpartition('-')[2]}" if planes else ""
        for spine in (f"spine-{number}{own}" for number in range(spines)):
            up, down = switch(leaf, "Leaf"), switch(spine, "Spine")
            ends = ((up, spine, next_name(down), link), (down, leaf, next_name(up), link + 1))
            for ports, far, far_port, address in ends:
                peer = {"switch": far, "port": far_port}
                ports.append(
                    {"name": next_name(ports), "addresses": [f"{address}/31"], "peer": peer}
                )
            link += 2
    spec = {
        **MANAGED,
        "rollout": {"soakSeconds": 0},
        "classes": [
            {"name": "rdma", "dscp": 26, "pfcPriority": 3, "lossless": True, "weight": 80},
            {"name": "cnp", "dscp": 48, "pfcPriority": 6, "strict": True},
        ],
        "isolation": {
            "protectedPrefixes": ["10.128.0.0/9", *["fd00::/32"] * ipv6],
            **dict(isolation),
        },
        **fabric,
    }
    bulk = {"ecn": {"min": "20us", "max": "40us", "markPercent": 20}, "pfc": {"alphaLog2": 1}}
    return [
        resource("Fabric", "f", spec),
        *switches.values(),
        resource("TrafficProfile", "bulk", {"class": "rdma", "precedence": 9, **bulk}),
        resource(
            "TrafficProfile", "brisk", {"class": "rdma", "ecn": {"min": "100k", "max": 300000}}
        ),
        resource("Tenant", "red", {"namespaces": ["red"], "profiles": ["bulk", "brisk"]}),
        resource("Tenant", "blue", {"namespaces": ["blue"], "profiles": ["brisk"]}),
        resource("Tenant", "green", {"namespaces": ["green"], "scope": "Job"}),
    ]


def spec_of(documents, name):
    return next(document["spec"] for document in documents if document["metadata"]["name"] == name)


def load(documents):
    loaded = Loaded()
    for document in documents:
        if document["kind"] == "Secret":
            loaded.others[ref_of(document)] = document
        else:
            loaded.add(document)
    return checked(loaded)


def topology_of(documents):
    return load(documents).topologies["f"]


def _copied(config):
    """Tests edit their configurations, and the compiler shares entries between its results."""
    return json.loads(json.dumps(config))


def rendered(documents, current=None):
    inputs = load(documents)
    configs = render(inputs.topologies["f"], inputs.claims["f"], current)
    return {name: _copied(config) for name, config in configs}


def stock(documents):
    """The switches as a site might have set them up, with priorities 3 and 4 lossless."""
    configs = {}
    for name, ours in rendered(documents).items():
        config = _copied(factory_config(topology_of(documents), name))
        ports = [port for port in ours["INTERFACE"] if "|" not in port]
        fields = {"min_threshold": "1000000", "max_threshold": "2000000", "drop_probability": "5"}
        marks = {"ecn": "ecn_all"}
        for colour in ("green", "yellow", "red"):
            marks |= {f"{colour}_{field}": value for field, value in fields.items()}
            marks[f"wred_{colour}_enable"] = "true"
        same = {str(n): str(n) for n in range(8)}
        maps = dict.fromkeys(("dscp_to_tc_map", "tc_to_queue_map", "tc_to_pg_map"), "AZURE")
        queue = {"scheduler": "scheduler.1", "wred_profile": "AZURE_LOSSLESS"}
        headroom = {"pool": "ingress_lossless_pool", "size": "18796", "dynamic_th": "0"}
        watchdog = {"action": "drop", "detection_time": "400", "restoration_time": "400"}
        configs[name] = config | {
            **{table: ours[table] for table in ("PORT", "INTERFACE", "BUFFER_POOL")},
            "ACL_TABLE": {"SITE": {"type": "L3", "stage": "ingress", "ports": ports}},
            "ACL_RULE": {"SITE|NO_TELNET": {"PRIORITY": "9", "PACKET_ACTION": "DROP", "L4_DST_PORT": "23"}},
            "BGP_NEIGHBOR": {"10.99.0.1": {"asn": "65000", "name": "border"}},
            "BUFFER_PG": {f"{port}|3-4": {"profile": "pg_lossless_profile"} for port in ports},
            "BUFFER_PROFILE": {"pg_lossless_profile": headroom | {"xon": "0", "xoff": "445770"}},
            "DSCP_TO_TC_MAP": {"AZURE": {"26": "3", "32": "4", "48": "6"}},
            "PFC_WD": {"GLOBAL": {"POLL_INTERVAL": "400"}, **dict.fromkeys(ports, watchdog)},
            "PORT_QOS_MAP": dict.fromkeys(ports, maps | {"pfc_enable": "3,4"}),
            "QUEUE": {f"{port}|{n}": queue for port in ports for n in (3, 4)},
            "SCHEDULER": {"scheduler.1": {"type": "DWRR", "weight": "15"}},
            "SITE_NOTES": {"rack": {"row": "7"}},
            "TACPLUS": {"global": {"passkey": "hunter2"}},
            "TC_TO_PRIORITY_GROUP_MAP": {"AZURE": same},
            "TC_TO_QUEUE_MAP": {"AZURE": same},
            "WRED_PROFILE": {"AZURE_LOSSLESS": marks},
        }  # fmt: skip
    return configs


FIXED_RULES = 17
"""On every leaf: ten guards, five rules for the first hop and two final drops."""


def isolation_rules(config):
    rules = config.get("ACL_RULE", {}).items()
    return {name: rule for name, rule in rules if name.startswith("RW_ISOLATE")}


def host_rules(config):
    """Those that follow from the hosts' addresses, as against those that every leaf has."""
    rules, fixed = (
        isolation_rules(config).items(),
        ("2000", "1900", "1500", "1400", "1390", "20", "10"),
    )
    return {n: rule for n, rule in rules if "IP_TYPE" not in rule or rule["PRIORITY"] not in fixed}


def claim(topology, owner, nodes, profile=None, since=""):
    ports = frozenset(port for node in nodes for port in topology.nodes[f"n{node}"])
    unnamed = hosts_beside(topology, ports)
    return Claim(owner, ports | unnamed, profile, since, unnamed=unnamed)


def write(path, documents):
    path.write_text(yaml.safe_dump_all(documents, sort_keys=False))
    return path


def two_tiers(*, weight=80, cnp=6, nodes=4, rails=1, spines=2, **policy):
    """A new weight interrupts nothing. A new priority for CNP takes every port down."""
    rollout = {"soakSeconds": 0, "healthTimeoutSeconds": 0, **policy}
    documents = clos(nodes, rails, per_leaf=1, spines=spines, rollout=rollout)
    rdma, notices = spec_of(documents, "f")["classes"]
    rdma["weight"], notices["pfcPriority"] = weight, cnp
    return documents


def _ports_of(documents, peer):
    """Yields each switch's name and list of ports, with each port that has this kind of peer."""
    for switch in (document for document in documents if document["kind"] == "Switch"):
        ports = switch["spec"]["ports"]
        for port in [port for port in ports if peer in port["peer"]]:
            yield switch["metadata"]["name"], ports, port


def _second_cable(port):
    """A port's companion in a port channel is 256 higher, and the channel is named after it."""
    return f"Ethernet{int(port.removeprefix('Ethernet')) + 256}"


def _bundle(ports, port, peer):
    port["portChannel"] = f"PortChannel{int(port['name'].removeprefix('Ethernet')) // 4 + 1}"
    second = {"name": _second_cable(port["name"]), "peer": port["peer"] | peer}
    ports.append(json.loads(json.dumps(port | second)))


def unnumbered(documents):
    """Makes every link between switches unnumbered. This and the next four edit in place."""
    for _, _, port in _ports_of(documents, "switch"):
        port.pop("addresses", None)
        port["unnumbered"] = True
    return documents


def uplink_channels(documents):
    """Makes every link between switches a port channel of two cables."""
    for _, ports, port in _ports_of(documents, "switch"):
        _bundle(ports, port, {"port": _second_cable(port["peer"]["port"])})
    return documents


def host_channels(documents):
    """Makes every host's link a port channel, of NICs such as `nic0` and `nic0b`."""
    for _, ports, port in _ports_of(documents, "node"):
        _bundle(ports, port, {"nic": f"{port['peer']['nic']}b"})
    return documents


def host_vlans(documents, size=2):
    """Puts each leaf's nodes in VLANs of `size`, from Vlan10 up: n0 with n1, and n2 with n3."""
    nodes, numbers = {}, {}
    for leaf, _, port in _ports_of(documents, "node"):
        places = nodes.setdefault(leaf, {})
        group = places.setdefault(port["peer"]["node"], len(places)) // size
        number = numbers.setdefault((leaf, group), len(numbers))
        ipv6 = [f"fd00:0:1:{number:x}::1/64"] * (len(port["addresses"]) > 1)
        port |= {"interface": f"Vlan{10 + group}", "addresses": [f"10.129.{number}.1/24", *ipv6]}
    return documents


def sub_interfaces(documents, peer="node"):
    """Routes each link to a `node`, or to a `switch`, on its sub-interface with tag 100."""
    for _, _, port in _ports_of(documents, peer):
        link = port.get("portChannel", port["name"]).replace("PortChannel", "Po")
        port["interface"] = f"{link}.100"
    return documents


FORMS = {
    "unnumbered": unnumbered,
    "uplink channels": uplink_channels,
    "unnumbered channels": lambda documents: unnumbered(uplink_channels(documents)),
    "tagged uplinks": lambda documents: sub_interfaces(documents, "switch"),
    "host channels": host_channels,
    "host VLANs": host_vlans,
    "channels in VLANs": lambda documents: host_vlans(host_channels(documents)),
    "tagged hosts": sub_interfaces,
    "tagged channels": lambda documents: sub_interfaces(host_channels(documents)),
}
"""Each form of link, as a function that gives a fabric's documents that form."""

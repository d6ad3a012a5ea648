"""Rendered fabrics with the VRF back end, in which a test plants entries.

Each leaf has red on Ethernet0, blue on Ethernet4 and no owner on Ethernet8. Ethernet12 leads to
spine-0 and Ethernet16 to spine-1, and Ethernet64 of spine-0 to storage.
"""

from functools import cache

from railwright.configdb.config import Key, edited
from railwright.verify.proof import verify
from tests.fabrics import clos, intent, load, rendered, spec_of
from tests.planner.samples import with_vrfs

A, B, SPINE = "leaf-0-0", "leaf-1-0", "spine-0"
STORAGE, SHARED = "192.0.2.0/24", "10.200.0.0/24"
JOBS = [intent("red/a", [0, 3]), intent("blue/b", [1, 4])]


def documents(prefix=SHARED, backend="Vrf", jobs=JOBS, **fabric):
    """Both tenants have the same `prefix`."""
    services = {"services": [{"name": "storage", "prefixes": [STORAGE]}]}
    found = clos(**{"rails": 1, "spines": 2, "isolation": services, **fabric})
    port = {"name": "Ethernet64", "addresses": ["192.0.2.1/24"], "peer": {"external": "storage"}}
    if fabric.get("spines") != 0:
        spec_of(found, SPINE)["ports"].append(port)
    with_vrfs(found, **dict.fromkeys(("red", "blue") if prefix else (), prefix))
    spec_of(found, "f")["isolation"]["backend"] = backend
    return [*found, *jobs]


@cache
def vrf_lite(**options):
    return load(documents(**options)), rendered(documents(**options))


@cache
def evpn():
    """The site carries the VRFs in FRR's own files, with a VNI for each."""
    found = documents(underlay="External")
    underlay = rendered(documents(None, "Acl", ()))
    configs = {}
    for number, (name, config) in enumerate(underlay.items(), 1):
        site = {"DEVICE_METADATA|localhost": {"docker_routing_config_mode": "split"}}
        if name != "spine-1":
            site |= {"VXLAN_TUNNEL|vtep": {"src_ip": f"10.0.0.{number}"}}
            site |= {"VXLAN_EVPN_NVO|nvo": {"source_vtep": "vtep"}}
            site |= with_vni("VrfRed", 101) | with_vni("VrfBlue", 102)
        configs[name] = planted(config, site)
    return load(found), rendered(found, configs)


def with_vni(vrf, tag):
    return {
        f"VRF|{vrf}": {"vni": f"5{tag}"},
        f"VLAN|Vlan{tag}": {"vlanid": str(tag)},
        f"VLAN_INTERFACE|Vlan{tag}": {"vrf_name": vrf},
        f"VXLAN_TUNNEL_MAP|vtep|map_{tag}": {"vlan": f"Vlan{tag}", "vni": f"5{tag}"},
    }


def planted(config, edits):
    """Each edit is merged into an entry. None removes the entry, or a field."""
    whole = {}
    for text, fields in edits.items():
        key = Key.parse(text)
        had = config.get(key.table, {}).get(key.name)
        assert had is not None or fields is not None, f"{key} is not there to remove"
        merged = (had or {}) | (fields or {})
        whole[key] = None if fields is None else {f: v for f, v in merged.items() if v is not None}
    return edited(config, whole)


def proof(fabric, edits=(), **state):
    """`edits` are by switch."""
    inputs, configs = fabric
    configs = configs | {name: planted(configs[name], own) for name, own in dict(edits).items()}
    return verify(inputs.topologies["f"], inputs.claims["f"], configs, **state)


def assert_found(findings, kind, switch, words):
    """The finding must also say what to do."""
    alike = [f for f in findings if f.kind == kind and switch in (f.switch, *f.also)]
    matching = [finding for finding in alike if words in finding.message]
    assert matching, [*map(str, findings)]
    assert all(finding.remedy for finding in matching)

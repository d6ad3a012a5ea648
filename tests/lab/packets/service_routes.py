"""VRF-lite's routes on FRR, as spines fail and drain and wherever a service is attached.

It needs a guest of its own for a minute, so pytest runs it only when given this file's name.
"""

import json

from railwright.compiler import drain
from railwright.configdb.config import edited
from railwright.lab.packets.lab import Login
from railwright.lab.twin import TwinSwitch
from tests.compiler.vrf_lite.fabrics import LEAF, OTHER_LEAF, SPINE, with_external, with_vrfs
from tests.fabrics import intent, rendered, spec_of, topology_of

LONE_LEAF, NFS = "leaf-2-0", 2049
ATTACHED, BY_DEFAULT_ROUTE = "10.9.1.2", "10.7.0.7"


def fabric(vlans):
    """LEAF and OTHER_LEAF have two spines, and LONE_LEAF none. The last two have storage."""
    services = [{"name": "store", "prefixes": ["10.9.0.0/16", "10.7.0.0/16"]}]
    documents = with_vrfs(vlans, services=services, nodes=3)
    for name in (SPINE, "spine-1"):
        spec_of(documents, name)["ports"].pop()
    del spec_of(documents, LONE_LEAF)["ports"][1:]
    with_external(documents, OTHER_LEAF, "10.9.1.1/24")
    with_external(documents, LONE_LEAF, "10.9.2.1/24")
    spec_of(documents, LONE_LEAF)["ports"][-1]["peer"] = {"external": "own"}
    return documents


def uplinks(lab, prefix):
    """The interfaces by which Linux sends a prefix from red's VRF on LEAF."""
    routes = json.loads(lab.run(LEAF, "ip", "-j", "route", "show", "vrf", "VrfRed", prefix))
    return {hop["dev"] for route in routes for hop in route.get("nexthops", [route])}


def served(lab):
    tries = [(node, address) for node in ("n0", "n1") for address in (ATTACHED, BY_DEFAULT_ROUTE)]
    tries += [("n2", "10.9.2.2"), ("n2", BY_DEFAULT_ROUTE)]
    return lab.connect_all(Login(node, address, NFS) for node, address in tries)


def become(twin, config):
    for table in {*twin.config, *config}:
        for name in {*twin.config.get(table, ()), *config.get(table, ())}:
            if (entry := config.get(table, {}).get(name)) != twin.config.get(table, {}).get(name):
                twin.load(table, name, entry)


def test_services_and_tenants_follow_bgp(lab_for):
    documents = [*fabric({"red": 100}), intent("red/job", [0, 1, 2])]
    configs = rendered(documents)
    for name, gateway in ((OTHER_LEAF, ATTACHED), (LONE_LEAF, "10.9.2.2")):
        configs[name]["STATIC_ROUTE"]["default|0.0.0.0/0"] = {"nexthop": gateway}
    configs[OTHER_LEAF]["BGP_GLOBALS_AF_NETWORK"]["default|ipv4_unicast|0.0.0.0/0"] = {}
    twins = {name: TwinSwitch(name, config, "202605") for name, config in configs.items()}
    lab = lab_for(documents, twins, in_guest=True)
    for host in ("storage", "own"):
        lab.assign(host, f"{BY_DEFAULT_ROUTE}/32")
        lab.listen(host, NFS)

    assert all(served(lab))
    assert lab.reaches("n0", "n1")
    assert uplinks(lab, "10.9.0.0/16") == {"Ethernet4", "Ethernet8"}
    assert uplinks(lab, "10.128.0.2/31") == {"Ethernet4.100", "Ethernet8.100"}

    spine = twins[SPINE]
    while edits := drain.next_to_drain(topology_of(documents), spine.config):
        become(spine, edited(spine.config, edits))
    assert all(served(lab))
    assert uplinks(lab, "10.9.0.0/16") == {"Ethernet8"}
    assert uplinks(lab, "10.128.0.2/31") == {"Ethernet8.100"}
    become(spine, configs[SPINE])

    twins["spine-1"].dead_links.add("Ethernet4")
    assert all(served(lab))
    assert uplinks(lab, "10.9.0.0/16") == {"Ethernet4"}

    # Half-way through a rollout, a spine has red's tag in blue's VRF.
    twins["spine-1"].dead_links.clear()
    twins[SPINE] = TwinSwitch(SPINE, rendered(fabric({"blue": 100}))[SPINE], "202605")
    lab.attach(twins.values())
    assert uplinks(lab, "10.128.0.2/31") == {"Ethernet8.100"}

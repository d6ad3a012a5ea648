from railwright.configdb.config import entries
from railwright.configdb.vrfs import vrf_of
from tests.fabrics import clos, spec_of

LEAF, OTHER_LEAF, SPINE = "leaf-0-0", "leaf-1-0", "spine-0"
STORE = {"name": "store", "prefixes": ["10.9.0.0/16"]}


def with_vrfs(vlans=None, *, services=(), spines=2, nodes=2, per_leaf=1, **fabric):
    """Two leaves with a host each. Tenants red and blue have VrfRed and VrfBlue, on these tags."""
    isolation = {"backend": "Vrf", "services": [*services]}
    documents = clos(nodes, 1, per_leaf, spines, isolation=isolation, **fabric)
    for tenant, vlan in ({"red": 100, "blue": 200} if vlans is None else vlans).items():
        own = {"name": "f", "vrf": f"Vrf{tenant.title()}", "vlan": vlan}
        spec_of(documents, tenant)["fabrics"] = [own]
    return documents


def with_external(documents, switch, *addresses, port="Ethernet64"):
    peer = {"external": "storage"}
    spec_of(documents, switch)["ports"].append(
        {"name": port, "addresses": [*addresses], "peer": peer}
    )
    return documents


def links_of(documents):
    specs = (document["spec"] for document in documents if document["kind"] == "Switch")
    return [port for spec in specs for port in spec["ports"] if "switch" in port["peer"]]


def with_ipv6_links(documents):
    for port in links_of(documents):
        last = int(port["addresses"][0].removesuffix("/31").rpartition(".")[2])
        port["addresses"].append(f"fd64::{last:x}/127")
    return documents


def with_port_channels(documents):
    for port in links_of(documents):
        port["portChannel"] = port["name"].replace("Ethernet", "PortChannel1")
    return documents


def in_vrf(config, vrf):
    return {str(key): entry for key, entry in entries(config) if vrf_of(config, key) == vrf}

"""A BGP neighbour's entries, as the underlay and a chassis's inband mesh both write them."""

from railwright.compiler.device import Device
from railwright.configdb.bgp_policy import FILTER_LISTS, ROUTE_MAPS
from railwright.configdb.config import Edits, Entry, Key, lookup, merged
from railwright.topology.addresses import host_part, subnet

# FRR can be set to pass no eBGP route without a policy, and CONFIG_DB cannot switch that off.
# The policy is an AS-path filter, since 202505's GCU rejects a neighbour's route maps.
PERMIT_ALL = "RW_PERMIT_ALL"
ANY_PATH: Edits = {
    Key("AS_PATH_SET", PERMIT_ALL): {"action": "permit", "as_path_set_member": [".*"]}
}
FILTERS: Entry = dict.fromkeys(FILTER_LISTS, PERMIT_ALL)
MOST_PATHS = 256


def session(device: Device, local: str, switch: str, remote: str, extra: Entry) -> Edits:
    """Returns the entries of a BGP neighbour, with `extra` fields for its address family."""
    key = f"default|{host_part(remote)}"
    asn = device.topology.switches[switch].spec.asn
    neighbour: Entry = {"admin_status": "up", "asn": str(asn), "local_addr": host_part(local)}
    # Renaming resets the session, so one that is otherwise right keeps its peer's former name.
    found = lookup(device.found, Key("BGP_NEIGHBOR", key)) or {}
    is_same = all(found.get(field) == neighbour[field] for field in ("asn", "local_addr"))
    if not (is_same and str(found.get("name", switch)) not in device.topology.switches):
        neighbour["name"] = switch
    family = Key("BGP_NEIGHBOR_AF", f"{key}|ipv{subnet(local).version}_unicast")
    edits = merged(device.found, Key("BGP_NEIGHBOR", key), neighbour)
    # Keep a site's own filter: replacing it could advertise routes that it holds back.
    kept = {f: v for f, v in (lookup(device.found, family) or {}).items() if f not in ROUTE_MAPS}
    return edits | {family: {**FILTERS, **kept, "admin_status": "up", **extra}}

"""A BGP neighbour's entries, as the underlay and a chassis's inband mesh both write them."""

from collections.abc import Container, Iterable
from functools import lru_cache

from railwright.compiler.device import Device
from railwright.configdb.bgp_policy import FAMILIES, FILTER_LISTS, ROUTE_MAPS
from railwright.configdb.config import Edits, Entry, Key, lookup
from railwright.topology.addresses import host_part
from railwright.topology.vrfs import asn_in

# FRR can be set to pass no eBGP route without a policy, and CONFIG_DB cannot switch that off.
# The policy is an AS-path filter, since 202505's GCU rejects a neighbour's route maps.
PERMIT_ALL = "RW_PERMIT_ALL"
ANY_PATH: Edits = {
    Key("AS_PATH_SET", PERMIT_ALL): {"action": "permit", "as_path_set_member": [".*"]}
}
FILTERS: Entry = dict.fromkeys(FILTER_LISTS, PERMIT_ALL)
MOST_PATHS = 256
_NEW_FAMILY: Entry = {**FILTERS, "admin_status": "up"}


def sessions(
    device: Device, peers: Iterable[tuple[str, str, str]], extra: Entry, vrf: str = "default"
) -> Edits:
    """Returns the entries of BGP neighbours, with `extra` fields for their address families.

    Each peer is the local address, the other switch, and that switch's address.
    """
    switches, new_family = device.topology.switches, _NEW_FAMILY | extra if extra else _NEW_FAMILY
    neighbours, families = device.found.get("BGP_NEIGHBOR", {}), device.found.get(FAMILIES, {})
    edits: Edits = {}
    for local, switch, remote in peers:
        name = f"{vrf}|{host_part(remote)}"
        asn = _asn_text(asn_in(vrf, switches[switch].spec.asn))
        entry: Entry = {
            "admin_status": "up",
            "asn": asn,
            "local_addr": host_part(local),
            "name": switch,
        }
        found = neighbours.get(name)
        edits[Key("BGP_NEIGHBOR", name)] = _neighbour(found, entry, switches) if found else entry
        name += "|ipv6_unicast" if ":" in local else "|ipv4_unicast"
        found = families.get(name)
        edits[Key(FAMILIES, name)] = _family(found, extra) if found else new_family
    return edits


def unnumbered_sessions(device: Device, peers: Iterable[tuple[str, str]]) -> Edits:
    """Returns the entries of neighbours that are named by an interface, each with its switch.

    One session over link-local addresses carries both IP versions.
    """
    switches, edits = device.topology.switches, Edits()
    for interface, switch in peers:
        key = Key("BGP_NEIGHBOR", f"default|{interface}")
        found = lookup(device.found, key) or {}
        entry: Entry = {"admin_status": "up", "capability_ext_nexthop": "true", "name": switch}
        # The two fields exclude each other, so a session that names an AS goes on doing so.
        asn = _asn_text(switches[switch].spec.asn)
        entry |= {"asn": asn} if "asn" in found else {"peer_type": "external"}
        edits[key] = _neighbour(found, entry, switches)
        for version in (4, 6):
            family = Key(FAMILIES, f"{key.name}|ipv{version}_unicast")
            edits[family] = _family(lookup(device.found, family) or {}, {})
    return edits


@lru_cache(maxsize=1 << 14)
def _asn_text(asn: int | None) -> str:
    """Cached, so that every session with a switch shares one string."""
    return str(asn)


def _neighbour(found: Entry, wanted: Entry, switches: Container[str]) -> Entry:
    entry = found | wanted
    # Renaming resets the session, so one that is otherwise right keeps its peer's former name.
    is_same = all(found.get(field) == wanted.get(field) for field in ("asn", "local_addr"))
    if is_same and "name" in found and str(found["name"]) not in switches:
        entry["name"] = found["name"]
    return found if entry == found else entry


def _family(found: Entry, extra: Entry) -> Entry:
    # Keep a site's own filter: replacing it could advertise routes that it holds back.
    kept = {field: value for field, value in found.items() if field not in ROUTE_MAPS}
    entry: Entry = {**FILTERS, **kept, "admin_status": "up", **extra}
    return found if entry == found else entry

"""The `vrfs` stage: every valid tenant's VRF and services, under a Managed underlay."""

from collections.abc import Container, Iterator
from dataclasses import replace

from railwright.compiler import drain
from railwright.compiler.device import Device
from railwright.compiler.features.bgp_sessions import ANY_PATH
from railwright.compiler.features.underlay import UNDERLAY
from railwright.compiler.features.vrf_lite import links, ownership, services
from railwright.compiler.static import Feature, StaticConfig
from railwright.configdb.config import Edits, Key, entries, lookup
from railwright.configdb.interfaces import SUB_INTERFACES, group_key, parent_of, tag_of
from railwright.configdb.invalid import takes_route_maps
from railwright.configdb.vrfs import ROUTERS, marked_vrfs, vrf_of
from railwright.topology.topology import Topology
from railwright.topology.vrfs import asn_in


def _compile(device: Device, so_far: StaticConfig) -> StaticConfig:
    if device.fabric.underlay != "Managed":
        return so_far
    ours = ownership.present(device)
    if not device.topology.vrfs:
        return so_far.with_stage(VRF_LITE.stage, dict.fromkeys(sorted(ours)) or None)
    peerings = links.peerings_of(device)
    if problem := _why_not_carried(device, peerings):
        return so_far.with_stage(VRF_LITE.stage, None, [problem])
    blocked = dict(_clashes_with_site(device, peerings, ours))
    underlay = so_far.features.get(UNDERLAY.stage)
    if underlay is None:  # `validate` asks only for problems, and skips the underlay.
        return so_far.with_stage(VRF_LITE.stage, None, blocked.values())
    wanted = _wanted(device, peerings, blocked) | _from_underlay(device, peerings, underlay)
    stale = (
        key for key in sorted(ours - wanted.keys()) if vrf_of(device.found, key) not in blocked
    )
    if stranded := _on_new_members(device, ours):
        so_far = so_far.with_stage(UNDERLAY.stage, underlay | stranded)
    static = so_far.with_stage(VRF_LITE.stage, dict.fromkeys(stale) | wanted, blocked.values())
    lacking = {VRF_LITE.stage: static.startup_metadata[UNDERLAY.stage]}
    return replace(static, startup_metadata=static.startup_metadata | lacking)


def _wanted(device: Device, peerings: list[links.Peering], blocked: Container[str]) -> Edits:
    topology, versions = device.topology, links.host_versions(device)
    edits, served = Edits(), set[int]()
    for owner, vrf in topology.vrfs.items():
        prefixes = [p for p in services.service_prefixes(topology, owner) if p.version in versions]
        served.update(prefix.version for prefix in prefixes)
        if vrf.name in blocked:
            continue
        edits |= links.vrf_entries(device, vrf, peerings)
        if topology.ports_on[device.name].hosts:
            edits |= services.leaks(device, vrf.name, prefixes)
    for version in sorted(served):
        edits |= services.anchors(device, version)
    if any(peering.version == 6 for peering in peerings):
        edits |= links.PREFERRING_GLOBAL
    return drain.with_new_instances_drained(device.found, edits)


def _from_underlay(device: Device, peerings: list[links.Peering], underlay: Edits) -> Edits:
    """Returns what the VRFs refer to, since the underlay's stage may be waiting for approval."""
    channels = (group_key(p.link) for p in peerings if p.link not in device.ports)
    needed = (*ANY_PATH, *channels, Key(ROUTERS, "default"))
    return {key: underlay[key] for key in needed if lookup(device.found, key) is None}


def _on_new_members(device: Device, ours: set[Key]) -> Edits:
    """Removes a port's own sub-interfaces, which must go before it joins a port channel."""
    members = {port.name for port in device.ports.values() if port.port_channel}
    keys = (key for key in ours if key.table == SUB_INTERFACES and parent_of(key.head) in members)
    return dict.fromkeys(sorted(keys)) if members else {}


def _why_not_carried(device: Device, peerings: list[links.Peering]) -> str:
    release = device.gcu.release
    if takes_route_maps(release) or all(peering.version == 4 for peering in peerings):
        return ""
    problem = f"VRF-lite for IPv6 needs a route map on each session, which {release} refuses"
    return f"isolation.backend: {problem}; upgrade SONiC to 202511, or set it to Acl"


def _clashes_with_site(
    device: Device, peerings: list[links.Peering], ours: set[Key]
) -> Iterator[tuple[str, str]]:
    """Yields each VRF that would replace something of the site's, with the problem."""
    found, vrfs = device.found, {str(v.vlan): v.name for v in device.topology.vrfs.values()}
    for vrf in sorted({*vrfs.values()} - marked_vrfs(found)):
        key, asn = Key(ROUTERS, vrf), str(asn_in(vrf, device.spec.asn))
        if (lookup(found, key) or {}).get("local_asn", asn) != asn:
            yield vrf, f"{key} is the site's own; remove it, or give its Tenant another vrf"
    on_links = {peering.link for peering in peerings}
    for key, entry in entries(found, SUB_INTERFACES):
        if key in ours or key.name != key.head or parent_of(key.name) not in on_links:
            continue
        vrf = vrfs.get(str(entry.get("vlan") or tag_of(key.name)), "")
        if vrf and vrf_of(found, key) != vrf:
            problem = f"{key} is the site's own, and has {vrf}'s tag"
            yield vrf, f"{problem}; give its Tenant another vlan"


def _inputs(topology: Topology, switch: str) -> list[str]:
    if topology.fabric.spec.underlay != "Managed" or not topology.vrfs:
        return []
    return [*map(str, sorted(topology.vrfs.items())), str(services.has_spine(topology, switch))]


# It reserves no table: those of BGP are the underlay's, and `ownership.py` shares the others.
VRF_LITE = Feature(stage="vrfs", compile=_compile, other_inputs=_inputs)

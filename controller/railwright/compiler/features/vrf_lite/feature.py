"""The `vrfs` stage: every valid tenant's VRF and services, under a Managed underlay."""

from collections.abc import Iterator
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
    problems = [*_obstacles(device, peerings, ours)]
    underlay = so_far.features.get(UNDERLAY.stage)
    if problems or underlay is None:  # `validate` asks only for problems, and skips the underlay.
        return so_far.with_stage(VRF_LITE.stage, None, problems)
    wanted = _wanted(device, peerings) | _from_underlay(device, peerings, underlay)
    static = so_far.with_stage(VRF_LITE.stage, dict.fromkeys(sorted(ours - wanted.keys())) | wanted)
    lacking = {VRF_LITE.stage: static.startup_metadata[UNDERLAY.stage]}
    return replace(static, startup_metadata=static.startup_metadata | lacking)


def _wanted(device: Device, peerings: list[links.Peering]) -> Edits:
    topology, versions = device.topology, links.host_versions(device)
    edits, served = Edits(), set[int]()
    for owner, vrf in topology.vrfs.items():
        edits |= links.vrf_entries(device, vrf, peerings)
        prefixes = [p for p in services.service_prefixes(topology, owner) if p.version in versions]
        served.update(prefix.version for prefix in prefixes)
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


def _obstacles(device: Device, peerings: list[links.Peering], ours: set[Key]) -> Iterator[str]:
    found, release = device.found, device.gcu.release
    if not takes_route_maps(release) and any(peering.version == 6 for peering in peerings):
        problem = f"VRF-lite for IPv6 needs a route map on each session, which {release} refuses"
        yield f"isolation.backend: {problem}; upgrade SONiC to 202511, or set it to Acl"
    vrfs = {vrf.name for vrf in device.topology.vrfs.values()}
    for vrf in sorted(vrfs - marked_vrfs(found)):
        asn = str(asn_in(vrf, device.spec.asn))
        if (lookup(found, Key(ROUTERS, vrf)) or {}).get("local_asn", asn) != asn:
            yield f"{ROUTERS}|{vrf} is the site's own; remove it, or give its Tenant another vrf"
    yield from _tags_in_use(device, peerings, ours)


def _tags_in_use(device: Device, peerings: list[links.Peering], ours: set[Key]) -> Iterator[str]:
    """Names the site's sub-interfaces that have a tenant's tag, one for each tag."""
    vrfs = {str(vrf.vlan): vrf.name for vrf in device.topology.vrfs.values()}
    on_links = {peering.link for peering in peerings}
    for key, entry in entries(device.found, SUB_INTERFACES):
        if key in ours or key.name != key.head or parent_of(key.name) not in on_links:
            continue
        tag = str(entry.get("vlan") or tag_of(key.name))
        if (vrf := vrfs.get(tag)) and vrf_of(device.found, key) != vrf:
            del vrfs[tag]
            yield f"{key} is the site's own, and has {vrf}'s tag; give its Tenant another vlan"


def _inputs(topology: Topology, switch: str) -> list[str]:
    if topology.fabric.spec.underlay != "Managed" or not topology.vrfs:
        return []
    return [*map(str, sorted(topology.vrfs.items())), str(services.has_spine(topology, switch))]


# It reserves no table: those of BGP are the underlay's, and `ownership.py` shares the others.
VRF_LITE = Feature(stage="vrfs", compile=_compile, other_inputs=_inputs)

"""Pools, profiles and priority groups, under either of SONiC's buffer models."""

import math

from railwright.api.platform import BufferShare
from railwright.compiler.device import Device
from railwright.compiler.features.qos.maps import PRIORITIES
from railwright.compiler.features.qos.shared_profiles import buffer_profile_key
from railwright.compiler.problems import Provisional
from railwright.configdb.config import Edits, Entry, Key, entries, items_of, lookup, merged
from railwright.configdb.limits import PROFILE_LISTS

INGRESS_LOSSY = "RW_INGRESS_LOSSY"
EGRESS_LOSSY = "RW_EGRESS_LOSSY"
EGRESS_LOSSLESS = "RW_EGRESS_LOSSLESS"
DISCARD_ACTION = "packet_discard_action"

_STOCK_PROFILES = {
    INGRESS_LOSSY: ("ingress_lossy_profile",),
    # NVIDIA binds its egress_lossy_profile to whole ports, and has another for queues.
    EGRESS_LOSSY: ("q_lossy_profile", "egress_lossy_profile"),
    EGRESS_LOSSLESS: ("egress_lossless_profile",),
}


def _shares(device: Device) -> dict[str, BufferShare | None]:
    buffers = device.platform.buffers
    return {
        INGRESS_LOSSY: buffers.ingress_lossy,
        EGRESS_LOSSY: buffers.egress_lossy,
        EGRESS_LOSSLESS: buffers.egress_lossless,
    }


def _profile_names(device: Device) -> dict[str, str]:
    """Names Railwright's profile where the Platform sizes it, and else the switch's own."""
    found = device.found.get("BUFFER_PROFILE", {})
    return {
        name: name if share else next((n for n in (*_STOCK_PROFILES[name], name) if n in found), "")
        for name, share in _shares(device).items()
    }


def lacking(device: Device) -> str:
    """Reports a pool or profile that neither the Platform nor the switch defines."""
    pool = device.platform.buffers.lossless_pool
    absent = [] if pool in device.pools else [pool]
    absent += (_STOCK_PROFILES[ours][-1] for ours, has in _profile_names(device).items() if not has)
    hint = "start from the switch's stock configuration (--current), or add it to a Platform"
    return Provisional(f"neither it nor its Platform has {absent[0]}; {hint}") if absent else ""


def compile_buffers(device: Device) -> Edits:
    edits = device.cleared("BUFFER_PG", "BUFFER_QUEUE") | _cable_lengths(device)
    edits |= _port_profiles(device)
    edits |= {Key("BUFFER_POOL", name): pool for name, pool in device.pools.items()}
    edits |= _own_profiles(device)
    names = _profile_names(device)
    priorities = [c.pfc_priority for c in device.fabric.lossless_classes]
    for port in device.ports:
        lossless = [] if device.is_lossy(port) else priorities
        edits[Key("BUFFER_PG", f"{port}|0")] = {"profile": names[INGRESS_LOSSY]}
        for priority in lossless:
            profile = buffer_profile_key(device, port, priority).name
            edits[Key("BUFFER_PG", f"{port}|{priority}")] = {"profile": profile}
        for queue in PRIORITIES:
            profile = names[EGRESS_LOSSLESS if queue in lossless else EGRESS_LOSSY]
            edits[Key("BUFFER_QUEUE", device.queue(port, queue))] = {"profile": profile}
    return edits


def lossy_queue_profile(device: Device) -> Edits:
    """Returns the profile that `compile_buffers` binds to every lossy queue."""
    key = Key("BUFFER_PROFILE", _profile_names(device)[EGRESS_LOSSY])
    return {key: _own_profiles(device).get(key) or lookup(device.found, key)}


def _own_profiles(device: Device) -> Edits:
    """Returns Railwright's profiles. The discard action belongs to trimming, so it is kept."""
    edits: Edits = {}
    for name, share in _shares(device).items():
        key = Key("BUFFER_PROFILE", name)
        action = (lookup(device.found, key) or {}).get(DISCARD_ACTION)
        if share:
            edits[key] = _profile(share) | ({DISCARD_ACTION: action} if action else {})
    return edits


def _port_profiles(device: Device) -> Edits:
    """Replaces the zero profiles that NVIDIA binds to ports that it considers unused."""
    edits: Edits = {}
    for key, entry in entries(device.found, *PROFILE_LISTS):
        names = ",".join(items_of(entry.get("profile_list")))
        working = names.replace("_zero_profile", "_profile")
        exist = set(items_of(working)) <= device.found.get("BUFFER_PROFILE", {}).keys()
        if key.port in device.ports and working != names and exist:
            edits[key] = entry | {"profile_list": working}
    return edits


def _cable_lengths(device: Device) -> Edits:
    """Sets the cable lengths that keep the buffer daemon from changing the lossless groups.

    The traditional daemon overwrites a port's lossless groups unless its cable is 0m. The dynamic
    one leaves a profile with an xoff alone, but at 0m removes the groups altogether.
    """
    lengths: Entry = {
        port: f"{math.ceil(device.cable_meters(port)) if device.is_dynamic else 0}m"
        for port in device.ports
    }
    key = Key("CABLE_LENGTH", next(iter(device.found.get("CABLE_LENGTH", {})), "AZURE"))
    return merged(device.found, key, lengths) if lengths else {}


def _profile(share: BufferShare) -> Entry:
    entry: Entry = {"pool": share.pool, "size": str(share.size)}
    if share.static_threshold is None:
        return entry | {"dynamic_th": str(share.alpha_log2)}
    return entry | {"static_th": str(share.static_threshold)}

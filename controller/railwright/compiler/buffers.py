"""Pools, profiles and priority groups, under SONiC's traditional buffer model."""

from railwright.api.platform import BufferShare, Pool
from railwright.compiler.device import Device
from railwright.compiler.qos import PRIORITIES
from railwright.compiler.slots import buffer_slot, headroom
from railwright.configdb.config import Edits, Entry, Key, lookup, merged

INGRESS_LOSSY = "RW_INGRESS_LOSSY"
EGRESS_LOSSY = "RW_EGRESS_LOSSY"
EGRESS_LOSSLESS = "RW_EGRESS_LOSSLESS"


def compile_buffers(device: Device) -> Edits:
    buffers = device.platform.buffers
    edits = device.cleared("BUFFER_PG", "BUFFER_QUEUE") | _buffer_daemon(device)
    for pool in buffers.pools:
        key = Key("BUFFER_POOL", pool.name)
        # Vendors size pools by role and release, so the switch's own figures win.
        if lookup(device.found, key) is None:
            edits[key] = _pool(pool)
    edits[Key("BUFFER_PROFILE", INGRESS_LOSSY)] = _profile(buffers.ingress_lossy)
    edits[Key("BUFFER_PROFILE", EGRESS_LOSSY)] = _profile(buffers.egress_lossy)
    edits[Key("BUFFER_PROFILE", EGRESS_LOSSLESS)] = _profile(buffers.egress_lossless)
    lossless = [c.pfc_priority for c in device.fabric.lossless_classes]
    for port in device.ports:
        edits[Key("BUFFER_PG", f"{port}|0")] = {"profile": INGRESS_LOSSY}
        for priority in lossless:
            slot = buffer_slot(priority, headroom(device, port))
            edits[Key("BUFFER_PG", f"{port}|{priority}")] = {"profile": slot.name}
        for queue in PRIORITIES:
            profile = EGRESS_LOSSLESS if queue in lossless else EGRESS_LOSSY
            edits[Key("BUFFER_QUEUE", f"{port}|{queue}")] = {"profile": profile}
    return edits


def _buffer_daemon(device: Device) -> Edits:
    """Keeps buffermgrd off our ports: it overwrites any lossless group whose cable is not 0m."""
    lengths = Key("CABLE_LENGTH", next(iter(device.found.get("CABLE_LENGTH", {})), "AZURE"))
    return merged(device.found, lengths, dict.fromkeys(device.ports, "0m")) if device.ports else {}


def _pool(pool: Pool) -> Entry:
    shared_headroom = {} if pool.xoff is None else {"xoff": str(pool.xoff)}
    return {"type": pool.type, "mode": pool.mode, "size": str(pool.size), **shared_headroom}


def _profile(share: BufferShare) -> Entry:
    entry: Entry = {"pool": share.pool, "size": str(share.size)}
    if share.static_threshold is None:
        return entry | {"dynamic_th": str(share.alpha_log2)}
    return entry | {"static_th": str(share.static_threshold)}

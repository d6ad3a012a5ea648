"""Whether a switch's buffer can hold the headroom that its ports need."""

from railwright.compiler.device import Device
from railwright.compiler.features.qos.shared_profiles import is_fixed
from railwright.topology.headroom import reserved_room


def over_budget(device: Device) -> str:
    """Returns why the headroom does not fit, or "". It uses the switch's own pools if any."""
    groups = len(device.fabric.lossless_classes)
    if not groups or not device.ports:
        return ""
    problem = (_shared if device.shares_headroom else _reserved)(device, groups)
    problem = problem or _per_port(device, groups)
    hint = "shorten cables, make fewer classes lossless, or resize the pools and reload"
    if any(device.cable_meters(port) > 1000 for port in device.pausing_ports):
        hint = f"set lossy: true on long links, {hint}"
    return problem and f"{problem}; {hint}"


def _per_port(device: Device, groups: int) -> str:
    for port in device.pausing_ports:
        needed, most = groups * device.headroom(port).size, device.facts.most_headroom.get(port)
        if most and needed > most:
            return f"{port} reserves {needed:,} bytes of headroom, and says it may have {most:,}"
    return ""


def _shared(device: Device, groups: int) -> str:
    buffers = device.platform.buffers
    pool = device.pool_bytes(buffers.lossless_pool, "xoff")
    needs = {port: groups * device.headroom(port).xoff for port in device.pausing_ports}
    limits = (pool, buffers.formula.port_shared_bytes if buffers.formula else None)
    most = min(filter(None, limits), default=None)
    for port, needed in needs.items():
        if most and needed > most:
            return f"{port} needs {needed:,} bytes of headroom, and may have {most:,}"
    # Ports seldom all pause at once, so vendors share a pool several times over.
    total, ratio = sum(needs.values()), buffers.oversubscription
    long = sum(needed for port, needed in needs.items() if is_fixed(device, port))
    if pool and long and long > (left := max(pool - (total - long) // ratio, 0)):
        return f"its links to other sites need {long:,} bytes of headroom, and {left:,} are left"
    if pool and total > pool * ratio:
        return f"its ports need {total:,} bytes of headroom, over {ratio} times its pool's {pool:,}"
    return ""


def _reserved(device: Device, groups: int) -> str:
    ingress = device.pool_bytes(device.platform.buffers.lossless_pool, "size")
    chip = max(device.pool_bytes(name, "size") for name in device.pools)
    room = reserved_room(ingress, chip)
    total = groups * sum(device.headroom(port).size for port in device.pausing_ports)
    if chip and total > room:
        return f"its ports reserve {total:,} bytes of headroom, and it has room for {room:,}"
    return ""

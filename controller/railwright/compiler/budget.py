"""Whether a switch's buffer can hold the headroom that its ports need."""

from railwright.compiler.device import Device


def over_budget(device: Device) -> str:
    """Why not, with the figures. It goes by the switch's own pools where it has them."""
    groups = len(device.fabric.lossless_classes)
    if not groups or not device.ports:
        return ""
    problem = (_shared if device.shares_headroom else _reserved)(device, groups)
    problem = problem or _per_port(device, groups)
    remedy = "shorten cables, make fewer classes lossless, or resize the pools and reload"
    return problem and f"{problem}; {remedy}"


def _per_port(device: Device, groups: int) -> str:
    for port in device.ports:
        needed, most = groups * device.headroom(port).size, device.facts.most_headroom.get(port)
        if most and needed > most:
            return f"{port} reserves {needed:,} bytes of headroom, and says it may have {most:,}"
    return ""


def _shared(device: Device, groups: int) -> str:
    buffers = device.platform.buffers
    pool = device.pool_bytes(buffers.lossless_pool, "xoff")
    needs = {port: groups * device.headroom(port).xoff for port in device.ports}
    limits = (pool, buffers.formula.port_shared_bytes if buffers.formula else None)
    most = min(filter(None, limits), default=None)
    for port, needed in needs.items():
        if most and needed > most:
            return f"{port} needs {needed:,} bytes of headroom, and may have {most:,}"
    # Ports seldom all pause at once, so vendors share a pool several times over.
    total, ratio = sum(needs.values()), buffers.oversubscription
    if pool and total > pool * ratio:
        return f"its ports need {total:,} bytes of headroom, over {ratio} times its pool's {pool:,}"
    return ""


def _reserved(device: Device, groups: int) -> str:
    """Reserved headroom lies outside the ingress pool, and the largest pool spans the chip."""
    ingress = device.pool_bytes(device.platform.buffers.lossless_pool, "size")
    chip = max(device.pool_bytes(name, "size") for name in device.pools)
    # A pool that is all of the chip, or that the dynamic model sizes, says nothing of the rest.
    room = chip - ingress if 0 < ingress < 0.95 * chip else chip // 2
    total = groups * sum(device.headroom(port).size for port in device.ports)
    if chip and total > room:
        return f"its ports reserve {total:,} bytes of headroom, and it has room for {room:,}"
    return ""

"""Warns where PFC would pause senders before ECN has asked them to slow down.

With dynamic thresholds, each of n ports that feed one queue is paused on holding alpha times
the free buffer. The queue then holds n * alpha / (1 + n * alpha) of the pool. This is a model:
it takes the Platform's pool, and supposes that nothing else is using it.
"""

from collections.abc import Iterable, Iterator

from railwright.api.profile import TrafficProfile
from railwright.fabric.topology import Topology


def depth_at_pause(pool_bytes: int, alpha_log2: int, incast: int) -> int:
    share = incast * 2.0**alpha_log2
    return int(pool_bytes * share / (1 + share))


def early_pauses(topology: Topology, profiles: Iterable[TrafficProfile]) -> Iterator[str]:
    fabric = topology.fabric.spec
    if fabric.qos != "Managed":
        return
    tunings = [p for p in profiles if fabric.tuning != "Disabled"]
    hardware = {
        (topology.switches[port.switch].spec.hwsku, row.speed_gbps, row.alpha_log2)
        for port in topology.ports
        if (row := topology.headroom(port))
    }
    for c in fabric.lossless_classes:
        settings = {f"Fabric {topology.fabric.name}, class {c.name}": (c.ecn, c.pfc)}
        for profile in (p for p in tunings if p.spec.class_name == c.name):
            settings[str(profile.ref)] = (profile.spec.ecn or c.ecn, profile.spec.pfc or c.pfc)
        for subject, (ecn, pfc) in settings.items():
            for hwsku, speed, alpha_log2 in sorted(hardware):
                buffers = topology.platforms[hwsku].buffers
                size = next((p.size for p in buffers.pools if p.name == buffers.lossless_pool), 0)
                depth = depth_at_pause(size, pfc.alpha_log2 if pfc else alpha_log2, fabric.incast)
                if size and depth < (marks_at := ecn.bytes_at(speed)[0]):
                    yield (
                        f"{subject}: at {fabric.incast}-to-1 incast on {hwsku} at {speed}G, PFC "
                        f"pauses at {depth:,} bytes, before ECN marks at {marks_at:,}; "
                        "lower ecn.min or raise pfc.alphaLog2"
                    )
                    break

"""Checks that a network's switches have enough buffer to keep their links lossless."""

from dataclasses import replace
from functools import lru_cache

from railwright.api.fabric import Fabric
from railwright.api.switch import Switch
from railwright.compiler.device import Device
from railwright.compiler.features.qos.budget import over_budget
from railwright.design.boxes import Box
from railwright.design.network import Network
from railwright.design.request import Impossible
from railwright.design.shape import Shape
from railwright.manifests.draft import Draft
from railwright.topology.cabling import Cabling
from railwright.topology.longhaul import Assessment, Link, judge, taken_by
from railwright.topology.topology import Topology

_EIGHTHS = range(8, 1, -1)


def within_buffers(network: Network) -> tuple[Network, str]:
    """Leaves ports unused until PFC headroom fits, and returns the reason.

    It assumes full switches, so that the radix does not change as the fabric grows.
    """
    why = ""
    for eighths in _EIGHTHS:
        fewer = replace(network, radix=network.radix * eighths // 8)
        shortage = next(filter(None, (_shortage(fewer, t) for t in range(network.tiers))), "")
        if not shortage:
            return _with_borders_that_fit(fewer), why
        why = why or f"with {network.radix}, {shortage}"
    reason = f"{network.box.platform.hwsku} has too little buffer: {why}"
    raise Impossible(reason, {"cable_meters": ()}, {"planes": None}, {"nic_gbps": None})


def _with_borders_that_fit(network: Network) -> Network:
    """Fits the borders' downlinks, half their ports. `judge_long_haul` checks the rest."""
    if not (long_haul := network.long_haul):
        return network
    for radix in (long_haul.radix * eighths // 8 for eighths in _EIGHTHS):
        lengths = (network.meters[network.tiers],) * (radix // 2)
        if not (shortage := _over_budget(long_haul.border, network.lossless_classes, lengths)):
            return replace(network, long_haul=replace(long_haul, radix=radix))
    reason = f"A border has too little buffer: {shortage}"
    raise Impossible(reason, {"cable_meters": ()}, {"planes": None})


def _shortage(network: Network, tier: int) -> str:
    down, up = network.split(tier)
    lengths = (network.meters[tier],) * down + (network.meters[tier + 1],) * up
    return _over_budget(network.box, network.lossless_classes, lengths)


@lru_cache(maxsize=256)
def _over_budget(box: Box, groups: int, lengths: tuple[float, ...]) -> str:
    """Compiles one sample ASIC with the longest of the cables, and returns any shortage."""
    ports = (port for port in box.ports if port.asic == box.asics[0])
    spec = {
        "fabric": "sample",
        "role": "Spine",
        "hwsku": box.platform.hwsku,
        "breakout": box.breakout,
        "sonicVersion": "202605",
        "management": {"address": "sample"},
        "ports": [
            {"name": port.name, "cableMeters": meters, "peer": {"external": "sample"}}
            for port, meters in zip(ports, sorted(lengths, reverse=True), strict=False)
        ],
    }
    classes = [
        {"name": f"class-{n}", "dscp": n, "pfcPriority": n, "lossless": True}
        for n in range(1, groups + 1)
    ]
    policy = {"classes": classes, "isolation": {"protectedPrefixes": ["10.0.0.0/8"]}}
    fabric = Fabric.model_validate(Draft("Fabric", "sample", policy).resource)
    switch = Switch.model_validate(Draft("Switch", "sample", spec).resource)
    topology = Topology(Cabling(fabric, [switch], {box.platform.hwsku: box.platform}))
    for port in topology.ports:
        if not topology.headroom(port):
            cable = f"{topology.cable_meters(port):g} m at {box.speed_gbps}G"
            reason = f"{box.platform.hwsku} gives no headroom for {cable}"
            raise Impossible(reason, {"cable_meters": ()})
    return over_budget(Device(topology, "sample", {})).partition("; ")[0]


def judge_long_haul(shape: Shape) -> Assessment | None:
    """Rejects site links that other borders could keep lossless, unless lossy was requested."""
    network, long_haul = shape.network, shape.network.long_haul
    if not long_haul:
        return None
    box, groups, meters = long_haul.border, network.lossless_classes, network.meters[network.tiers]
    per_asic = len(box.ports) // len(box.asics)
    down, up = shape.stages[-1].downlinks, shape.long_links * (network.sites - 1)
    platform, local = box.split_platform, Link(box.speed_gbps, len(box.ports[0].lanes), meters)
    link = local._replace(meters=long_haul.meters)
    taken = min(down, per_asic) * taken_by(platform, local, groups=groups)
    verdict = judge(platform, link, links=min(up, per_asic), groups=groups, taken=taken)
    if verdict.outcome == "NeedsDeepBuffer" and not long_haul.is_lossy:
        reason = f"The links between sites need deep buffers: {verdict.reason}"
        deeper = [{"border_hwsku": verdict.alternative}] if verdict.alternative else []
        raise Impossible(reason, *deeper, {"lossy_sites": True})
    return verdict

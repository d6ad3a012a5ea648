"""The resources that go with the Switches: each Fabric, and a profile for its jobs."""

from collections.abc import Iterator
from typing import Any

from railwright.design.choice import Design, Solution
from railwright.design.network import Network
from railwright.manifests.draft import Draft

_TIER_FIELDS = ("leaf", "spine", "superSpine")
_TUNNEL_PORTS = (4789, 6081, 8472)
"""VXLAN, Geneve and Linux's own VXLAN port, which pod networks run over."""
_HASHED_QUEUE_PAIRS = 4


def policy_of(design: Design, solution: Solution) -> Iterator[Draft]:
    network, request = solution.network, design.request
    is_backend = network.purpose == "Backend"
    secret = {"namespace": "railwright-system", "name": f"{network.name}-switches"}
    spec: dict[str, Any] = {
        "mode": "Enforce",
        "qos": "Managed",
        "underlay": "Managed",
        "tuning": "WhenAlone" if is_backend else "Disabled",
        "credentials": {"secretRef": secret},
        "classes": network.classes,
        "hosts": {"defaultClass": "rdma"},
        "isolation": {"protectedPrefixes": solution.plan.protected},
        "layout": _layout(network),
    }
    if storage := solution.plan.ranges.get("storage"):
        spec["isolation"]["services"] = [{"name": "storage", "prefixes": [str(storage.prefix)]}]
    if network.purpose == "Frontend":
        tunnels = ({"protocol": "UDP", "port": port} for port in _TUNNEL_PORTS)
        spec["isolation"]["allow"] = [{"protocol": "ICMP"}, {"protocol": "TCP"}, *tunnels]
    if network.long_haul and request.macsec_secret:
        namespace, _, name = request.macsec_secret.partition("/")
        spec["longHaul"] = {"macsec": {"secretRef": {"namespace": namespace, "name": name}}}
    if is_backend and design.sprays_in_switch:
        spec["balancing"] = {"dialects": ["Packet"]}
    yield Draft("Fabric", network.name, spec)
    if is_backend:
        yield Draft("TrafficProfile", "training", _profile(design))


def _layout(network: Network) -> dict[str, Any]:
    rails = "Aligned" if network.is_aligned else "Mixed"
    layout: dict[str, Any] = {"purpose": network.purpose, "rails": rails}
    tiers = enumerate(_TIER_FIELDS[: network.tiers])
    ratios = {field: str(ratio) for tier, field in tiers if (ratio := network.ratio(tier))}
    ratios |= {"border": "1:1"} if network.long_haul else {}
    return layout | ({"oversubscription": ratios} if ratios else {})


def _profile(design: Design) -> dict[str, Any]:
    network = design.solutions[0].network
    profile: dict[str, Any] = {"class": "rdma"}
    if design.sprays_in_switch:
        profile["loadBalancing"] = ["Packet", "Hash"]
    is_hashed = network.tiers > 1 or network.long_haul or network.nic_ports > 1
    if design.request.scheduling != "spray" and is_hashed:
        profile["nic"] = {"queuePairs": _HASHED_QUEUE_PAIRS}
    if network.long_haul:
        profile["spansSites"] = True
    return profile

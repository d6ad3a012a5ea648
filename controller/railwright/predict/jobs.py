"""Converts a claim into the model's input: ranks in order, their cables, and NCCL's settings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from railwright.api.balancing import ExtensionName
from railwright.api.profile import LoadBalancing
from railwright.configdb.config import natural
from railwright.hosts.distance import Buffers, buffers_of, farthest
from railwright.hosts.nccl import nccl_settings
from railwright.predict.collectives import Collective
from railwright.predict.results import Assumptions, Trial
from railwright.predict.wiring import Ints, Wiring
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

Modes = Mapping[int, LoadBalancing]
"""The load-balancing mode of each box that does not simply hash."""


class Member(NamedTuple):
    node: str
    domain: str
    """The scale-up domain, or empty if the node is a domain by itself."""
    gpus: int
    cables: tuple[int, ...]


@dataclass(frozen=True)
class ModelJob:
    key: str
    members: tuple[Member, ...]
    """In rank order."""
    collective: Collective
    priority: int
    queue_pairs: int
    buffers: Buffers
    hashes_queue_pairs: bool
    """Whether the hash distinguishes the queue pairs between two NICs."""
    modes: Modes

    @cached_property
    def ranks(self) -> int:
        return sum(member.gpus for member in self.members)

    @cached_property
    def cables(self) -> Ints:
        return np.array([cable for member in self.members for cable in member.cables], np.intp)

    @property
    def flows_per_pair(self) -> int:
        """The flows between two ports. Each NCCL channel has its own queue pairs."""
        return self.buffers.channels * self.queue_pairs if self.hashes_queue_pairs else 1


def job_of(
    wiring: Wiring, key: str, claim: Claim, trial: Trial, assumptions: Assumptions
) -> ModelJob:
    topology, profile = wiring.topology, claim.profile.spec if claim.profile else None
    fabric = topology.fabric.spec
    traffic = fabric.class_named(profile.class_name) if profile else fabric.default_class
    settings = nccl_settings(fabric, profile, farthest([topology]))
    members = members_of(wiring, claim.ports, assumptions)
    ranks = {node: rank for rank, node in enumerate(trial.order)}
    members.sort(key=lambda member: (ranks.get(member.node, len(ranks)), natural(member.node)))
    return ModelJob(
        key,
        tuple(members),
        trial.collective or (profile and profile.collective) or "AllReduce",
        traffic.pfc_priority if traffic else 0,
        trial.queue_pairs or int(settings.get("NCCL_IB_QPS_PER_CONNECTION", 1)),
        buffers_of(settings, most_nics(wiring, members)),
        _hashes_queue_pairs(topology),
        {},
    )


def members_of(wiring: Wiring, ports: Iterable[PortId], assumptions: Assumptions) -> list[Member]:
    """Groups ports by node. Adds those on out-of-service switches, which the ideal includes."""
    topology, claimed = wiring.topology, defaultdict(set)
    for port in ports:
        if port in wiring.end_of and (node := topology.ports[port].peer.node):
            claimed[node].add(port)
    members = []
    for node, own in claimed.items():
        rest = (port for port in topology.nodes[node] if port not in own)
        is_whole = not any(topology.switches[port.switch].spec.forwards for port in rest)
        cables = [wiring.end_of[port] for port in (topology.nodes[node] if is_whole else own)]
        cables.sort(key=lambda cable: (wiring.lanes[cable], cable))
        nics = max(Counter(wiring.lanes[cable].plane for cable in wiring.nics(cables)).values())
        domain = topology.ports[wiring.ports[2 * cables[0]]].peer.domain or ""
        members.append(Member(node, domain, assumptions.gpus_per_node or nics, tuple(cables)))
    return members


def most_nics(wiring: Wiring, members: Iterable[Member]) -> int:
    return max((len(wiring.nics(member.cables)) for member in members), default=1)


def declares(topology: Topology, switch: str, dialect: ExtensionName) -> bool:
    platform = topology.platform(switch)
    return platform is not None and any(known.name == dialect for known in platform.dialects)


def _hashes_queue_pairs(topology: Topology) -> bool:
    balancing = topology.fabric.spec.balancing
    if balancing.hash_fields is None or "L4_SRC_PORT" in balancing.hash_fields:
        return True
    return "QueuePair" in balancing.dialects and all(
        declares(topology, switch, "QueuePair") for switch in topology.switches
    )


def hashes_ingress(topology: Topology) -> bool:
    fabric = topology.fabric.spec
    fields = fabric.balancing.hash_fields
    return "IN_PORT" in fields if fields else fabric.qos == "Managed"


def modes_of(wiring: Wiring, claims: Mapping[str, Claim]) -> Modes:
    """Returns each leaf's mode: its oldest job's first choice that the image supports."""
    topology = wiring.topology
    if not (enabled := topology.fabric.spec.balancing.dialects):
        return {}

    def seniority(key: str) -> tuple[str, int, str]:
        profile = claims[key].profile
        return claims[key].since, -profile.spec.precedence if profile else 0, key

    modes: dict[int, LoadBalancing] = {}
    for key in sorted(claims, key=seniority):
        profile = claims[key].profile
        for leaf in sorted({port.switch for port in claims[key].ports} & wiring.box_of.keys()):
            supported = (
                mode
                for mode in (profile.spec.load_balancing if profile else ())
                if mode == "Hash" or (mode in enabled and declares(topology, leaf, mode))
            )
            modes.setdefault(wiring.box_of[leaf], next(supported, "Hash"))
    return {box: mode for box, mode in modes.items() if mode != "Hash"}


def modes_under(wiring: Wiring, job: ModelJob, modes: Modes) -> Modes:
    leaves = np.unique(wiring.leaves(job.cables)).tolist() if modes else ()
    return {leaf: modes[leaf] for leaf in leaves if leaf in modes}

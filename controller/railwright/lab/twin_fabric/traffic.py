"""Derives simulated traffic from a fabric: its cables, and what its claims' jobs would send."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Literal, NoReturn

from railwright.lab.twin import TwinSwitch
from railwright.lab.twin.load.scenario import Cable, End, Job, all_to_all, ring
from railwright.lab.twin.load.traffic import TrafficSimulator
from railwright.topology.cabling import PortId, in_order
from railwright.topology.chassis import by_chassis
from railwright.topology.claims import Claim
from railwright.topology.topology import Topology

Pattern = Literal["Ring", "AllToAll"]
Claimed = Iterable[tuple[Topology, Mapping[str, Claim]]]


def traffic_on(topologies: Iterable[Topology], switches: Iterable[TwinSwitch]) -> TrafficSimulator:
    """Builds a fabric's traffic simulator. Any peer that is not a switch counts as a host."""
    twins = {twin.name: twin for twin in switches}
    cables, chassis = [], dict[str, str]()
    for topology in topologies:
        for port, spec in topology.ports.items():
            far = topology.far_end(port)
            if port.switch in twins and (far.switch in twins if far else not spec.peer.switch):
                cables.append(Cable(port, far, topology.cable_meters(port)))
        for system, members in by_chassis(topology.switches.values()).items():
            chassis |= {member.name: system for member in members}
    return TrafficSimulator(twins.values(), cables, chassis)


def jobs_of(
    topology: Topology,
    claims: Mapping[str, Claim],
    pattern: Pattern = "Ring",
    gbps: float | None = None,
) -> list[Job]:
    """Returns a job for each claim that is not static, named by its key, with its class's DSCP."""
    return [
        Job(key, pairs, gbps, dscp_of(topology, claim))
        for key, claim in claims.items()
        if not claim.standing and (pairs := pairs_of(topology, claim.ports, pattern))
    ]


def pairs_of(
    topology: Topology, ports: Iterable[PortId], pattern: Pattern
) -> list[tuple[End, End]]:
    """Pairs ports in a ring on each rail, or all to all among those that may reach each other."""
    hosts, sets = topology.hosts, defaultdict(list)
    for port in in_order(port for port in ports if port in hosts):
        rail = topology.ports[port].peer.rail if pattern == "Ring" else None
        sets[hosts[port].group, rail].append(port)
    pairs = (pair for s in sets.values() for pair in (ring if pattern == "Ring" else all_to_all)(s))
    return [(a, b) for a, b in pairs if hosts[PortId(*a)].node != hosts[PortId(*b)].node]


def dscp_of(topology: Topology, claim: Claim | None = None) -> int:
    """Returns the DSCP of the claim's traffic class, or else of the first lossless class."""
    fabric = topology.fabric.spec
    wanted = claim.profile.spec.class_name if claim and claim.profile else None
    classes = [*(c for c in fabric.classes if c.name == wanted), *fabric.lossless_classes]
    return classes[0].dscp if classes else 0


async def follow_claims(
    traffic: TrafficSimulator, claimed: Callable[[], Claimed], pattern: Pattern = "Ring"
) -> NoReturn:
    """Runs the traffic of the jobs that `claimed` returns at each tick, keeping any faults."""

    def follow() -> None:
        jobs = {
            job.name: job
            for topology, claims in claimed()
            for job in jobs_of(topology, claims, pattern)
            if all(end in traffic.cabling.hosts for pair in job.pairs for end in pair)
        }
        if [*jobs.values()] != traffic.scenario.jobs:
            traffic.scenario = replace(traffic.scenario, jobs=[*jobs.values()])

    await traffic.run(each_tick=follow)

"""Runs every check over one fabric's configurations."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from railwright.common.text import listed
from railwright.configdb.config import Config
from railwright.configdb.facts import Facts
from railwright.configdb.invalid import blocking_errors
from railwright.topology.cabling import PortId
from railwright.topology.claims import Claim
from railwright.topology.topology import Group, Topology
from railwright.verify.findings import Finding, Report, caveat_lines
from railwright.verify.isolation.checks import prove_switch
from railwright.verify.isolation.owners import Allocations
from railwright.verify.isolation.placement import Neighbours, Placement
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.lossless.ports import check_lossless
from railwright.verify.model.treatment import Treatments
from railwright.verify.transport.checks import Shape, check_transport

_UNREAD = (
    "it did not show its neighbour entries, which can route another's address to any port; "
    "let the login read STATE_DB and APPL_DB, and try again"
)
_TRAPPED = (
    "an ASIC that hands a packet to its CPU despite a drop lets a host forge its source, and so "
    "have the switch send another owner an ICMP error or a reply"
)
_SOLICITED = (
    "on such an ASIC a forged solicitation also diverts another owner's IPv6 traffic on that leaf, "
    "while its neighbour entry lasts; only entries present when the leaf was read are reported"
)
_UNSEEN = (
    "a neighbour entry can route a tenant's prefix or an IPv6 address to another's port, and no "
    "saved configuration shows one: verify the switches themselves"
)


@dataclass(frozen=True)
class Proof:
    fabric: str
    findings: list[Finding]
    owners: dict[str, int]
    """The number of ports that each owner has."""
    idle_ports: int
    switches: int
    lossless: list[str]
    """The classes that were checked."""
    left_out: list[str]
    """Switches that are Planned or Fenced."""
    exceptions: list[str]
    """Traffic that may cross between owners, and anything else that is taken on trust."""
    warnings: list[Finding]
    """Problems that do not fail the proof."""
    shape: Shape
    services: list[str]
    confines: list[str]
    """What an owner's ports must share to reach each other: a plane, a rail or a domain."""


def verify(
    topology: Topology,
    claims: Mapping[str, Claim],
    configs: Mapping[str, Config],
    acl_status: Mapping[str, Mapping[str, str]] | None = None,
    neighbours: Neighbours | None = None,
    facts: Mapping[str, Facts] | None = None,
) -> Proof:
    """Checks a fabric. With STATE_DB's `acl_status`, a deny rule that failed counts as absent.

    `neighbours` is None for saved configurations. Otherwise a leaf that is missing from it could
    not be read.
    """
    ports: dict[str, set[PortId]] = defaultdict(set)
    for claim in claims.values():
        ports[claim.owner] |= claim.ports
    allocations = Allocations(topology, ports, configs, neighbours or {})
    owners, placement = allocations.owners, allocations.placement
    treatments = Treatments(topology.fabric.spec.classes, configs)
    report, lossless, caveats = Report(), Report(), []
    for name, config in configs.items():
        status = acl_status[name] if acl_status else None
        proof = prove_switch(CheckedSwitch(topology, allocations, name, config, status))
        for finding in proof.findings:
            report.add(finding, like=finding if finding.ports else None)
        caveats += proof.caveats
        version = topology.switches[name].spec.sonic_version
        release = (facts or {}).get(name, Facts()).release(version)
        for problem in blocking_errors(config, release)[:1]:
            message = f"it rejects every Set, so its rules cannot change, because of {problem}"
            warning = Finding("Unpatchable", name, (), message)
            report.add(warning, fails=False, like=problem.partition(" ")[2])
        check_lossless(topology, name, config, treatments, lossless)
    findings = report.findings
    if neighbours is not None:
        findings += (found for name in configs for found in _unread(topology, allocations, name))
    transport = check_transport(topology, configs, treatments)
    exceptions = [*_exceptions(topology, placement)]
    has_ipv6 = any(map(topology.has_ipv6_hosts, configs))
    if has_ipv6:
        exceptions.insert(1, _SOLICITED)
    if (topology.prefixes or placement.former or has_ipv6) and neighbours is None:
        exceptions.append(_UNSEEN)
    return Proof(
        fabric=topology.fabric.name,
        findings=findings + lossless.findings + transport.findings,
        owners=dict(sorted(Counter(owners.values()).items())),
        idle_ports=len(topology.hosts) - len(owners),
        switches=len(configs),
        lossless=[c.name for c in topology.fabric.spec.lossless_classes],
        left_out=[name for name in topology.switches if name not in configs],
        exceptions=exceptions + caveat_lines(caveats) + transport.exceptions,
        warnings=report.warnings + lossless.warnings + transport.warnings,
        shape=transport.shape,
        services=[service.name for service in topology.fabric.spec.isolation.services],
        confines=_confines(topology),
    )


def findings_on(switch: CheckedSwitch) -> list[Finding]:
    """Runs the checks that need only one switch. `check_transport` runs the rest."""
    topology, name, lossless = switch.topology, switch.name, Report()
    treatments = Treatments(topology.fabric.spec.classes, {name: switch.config})
    check_lossless(topology, name, switch.config, treatments, lossless)
    unread = _unread(topology, switch.allocations, name)
    return [*prove_switch(switch).findings, *unread, *lossless.findings]


def _unread(topology: Topology, allocations: Allocations, switch: str) -> Iterator[Finding]:
    has_prefixes = topology.prefixes or allocations.placement.former
    is_needed = (has_prefixes and topology.host_ports(switch)) or topology.has_ipv6_hosts(switch)
    if is_needed and switch not in allocations.neighbours:
        yield Finding("NeighboursUnread", switch, (), _UNREAD)


def _confines(topology: Topology) -> list[str]:
    groups = {host.group for host in topology.hosts.values()}
    return [part for part in Group._fields if len({getattr(g, part) for g in groups}) > 1]


def _exceptions(topology: Topology, placement: Placement) -> Iterator[str]:
    isolation = topology.fabric.spec.isolation
    if topology.hosts:
        yield _TRAPPED
    if outside := {port.peer.external for port in topology.ports.values() if port.peer.external}:
        yield f"external peers are trusted, and can send to any host: {listed(sorted(outside))}"
    if isolation.allow:
        yield f"isolation.allow lets any host send to any other: {listed(isolation.allow, 16)}"
    for owner, prefixes in sorted(placement.former.items()):
        yield f"ports of {owner} keep addresses in {listed(sorted(prefixes))} until they leave it"
    yield from unchecked_routing(topology)


def unchecked_routing(topology: Topology) -> Iterator[str]:
    if topology.prefixes and topology.fabric.spec.underlay == "External":
        yield (
            f"the prefixes of {listed(sorted(topology.prefixes))} need the leaves to advertise "
            f"connected routes, which you must ensure: the underlay of {topology.fabric.name} "
            "is External"
        )

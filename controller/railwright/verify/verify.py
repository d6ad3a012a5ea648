"""Every proof, over one fabric's configurations."""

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
from railwright.verify.findings import Finding, Report, stated
from railwright.verify.lossless import check_lossless
from railwright.verify.owners import Holdings
from railwright.verify.placement import Neighbours, Placement
from railwright.verify.subject import Subject
from railwright.verify.switch import prove_switch
from railwright.verify.transport import Shape, check_transport
from railwright.verify.treatment import Treatments

_UNREAD = (
    "it did not show its neighbour entries, which can route another's address to any port; "
    "let the login read STATE_DB and APPL_DB, and try again"
)
_TRAPPED = (
    "an ASIC that hands a packet to its CPU despite a drop lets a host forge its source, and so "
    "have the switch send another owner an ICMP error or a reply"
)
_SOLICITED = (
    "on such an ASIC a forged solicitation also draws another's IPv6 traffic on that leaf, for as "
    "long as its neighbour entry stays, and only an entry that was there when it was read is named"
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
    """How many ports each has."""
    idle_ports: int
    switches: int
    lossless: list[str]
    """The classes that were checked."""
    left_out: list[str]
    """Switches that are Planned or Fenced."""
    exceptions: list[str]
    """What passes beyond each owner's own ports and addresses, or is taken on trust."""
    warnings: list[Finding]
    """Imperfections that fail nothing."""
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
    """With `acl_status`, what STATE_DB reports on each switch, a failed drop counts as absent.

    `neighbours` is None for saved configurations. Otherwise a leaf that it lacks did not show them.
    """
    ports: dict[str, set[PortId]] = defaultdict(set)
    for claim in claims.values():
        ports[claim.owner] |= claim.ports
    holdings = Holdings(topology, ports, configs, neighbours or {})
    owners, placement = holdings.owners, holdings.placement
    treatments = Treatments(topology.fabric.spec.classes, configs)
    report, lossless, caveats = Report(), Report(), []
    for name, config in configs.items():
        status = acl_status[name] if acl_status else None
        proof = prove_switch(Subject(topology, holdings, name, config, status))
        for finding in proof.findings:
            report.add(finding, like=finding if finding.ports else None)
        caveats += proof.caveats
        release = (
            (facts or {}).get(name, Facts()).release(topology.switches[name].spec.sonic_version)
        )
        for fault in blocking_errors(config, release)[:1]:
            message = f"it takes no Set, so no rule can come or go, because of {fault}"
            warning = Finding("Unpatchable", name, (), message)
            report.add(warning, fails=False, like=fault.partition(" ")[2])
        check_lossless(topology, name, config, treatments, lossless)
    findings = report.findings
    if neighbours is not None:
        findings += (found for name in configs for found in _unread(topology, holdings, name))
    transport = check_transport(topology, configs, treatments)
    sizes = dict(sorted(Counter(owners.values()).items()))
    idle = len(topology.hosts) - len(owners)
    classes = [c.name for c in topology.fabric.spec.lossless_classes]
    left_out = [name for name in topology.switches if name not in configs]
    exceptions = [*_exceptions(topology, placement)]
    has_ipv6 = any(map(topology.has_ipv6_hosts, configs))
    if has_ipv6:
        exceptions.insert(1, _SOLICITED)
    if (topology.prefixes or placement.former or has_ipv6) and neighbours is None:
        exceptions.append(_UNSEEN)
    return Proof(
        fabric=topology.fabric.name,
        findings=findings + lossless.findings + transport.findings,
        owners=sizes,
        idle_ports=idle,
        switches=len(configs),
        lossless=classes,
        left_out=left_out,
        exceptions=exceptions + stated(caveats) + transport.exceptions,
        warnings=report.warnings + lossless.warnings + transport.warnings,
        shape=transport.shape,
        services=[service.name for service in topology.fabric.spec.isolation.services],
        confines=_confines(topology),
    )


def findings_on(subject: Subject) -> list[Finding]:
    """All that takes only one live switch. transport.py has the rest."""
    topology, name, lossless = subject.topology, subject.name, Report()
    treatments = Treatments(topology.fabric.spec.classes, {name: subject.config})
    check_lossless(topology, name, subject.config, treatments, lossless)
    unread = _unread(topology, subject.holdings, name)
    return [*prove_switch(subject).findings, *unread, *lossless.findings]


def _unread(topology: Topology, holdings: Holdings, switch: str) -> Iterator[Finding]:
    has_prefixes = topology.prefixes or holdings.placement.former
    is_needed = (has_prefixes and topology.host_ports(switch)) or topology.has_ipv6_hosts(switch)
    if is_needed and switch not in holdings.neighbours:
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
            f"connected routes, which is yours to ensure: the underlay of {topology.fabric.name} "
            "is External"
        )

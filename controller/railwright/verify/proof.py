"""Runs every check over one fabric's configurations."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from railwright.common.processes import parallel_map
from railwright.common.text import listed
from railwright.configdb.config import Config
from railwright.configdb.facts import Facts, Interfaces
from railwright.configdb.invalid import blocking_errors
from railwright.topology.claims import Claim
from railwright.topology.topology import Group, Topology
from railwright.verify.findings import (
    Finding,
    Report,
    caveat_lines,
    taken_on_trust,
    unchecked_routing,
)
from railwright.verify.isolation.checks import SwitchProof, prove_switch
from railwright.verify.isolation.owners import Allocations, owners_of
from railwright.verify.isolation.placement import Placement
from railwright.verify.isolation.places import NeighbourEntries, Places
from railwright.verify.isolation.switch import CheckedSwitch
from railwright.verify.isolation.vrf_ports import UNREAD
from railwright.verify.lossless.ports import check_lossless
from railwright.verify.model.treatment import QosReader, SwitchQos
from railwright.verify.transport.checks import Shape, check_transport
from railwright.verify.transport.switch_links import SwitchLinks, read_links

_T = TypeVar("_T")
SWITCHES_A_BATCH = 96
_MOST_BATCHES = 32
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
_UNAPPLIED = (
    "SONiC ignores an edit of vrf_name, and no saved configuration shows which VRF an interface "
    "really forwards in, so that is not checked: verify the switches themselves"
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
    vrfs: list[str]
    """The tenants' VRFs."""
    on_trust: list[str]
    """The first of the `exceptions`: the parts of isolation by VRF that a site provides."""


class _Checked(NamedTuple):
    """All that is kept of a switch's configuration."""

    isolation: SwitchProof
    blocking_errors: list[str]
    lossless: list[tuple[Finding, bool]]
    links: SwitchLinks
    places: Places


def verify(
    topology: Topology,
    claims: Mapping[str, Claim],
    configs: Mapping[str, Config],
    acl_status: Mapping[str, Mapping[str, str]] | None = None,
    neighbours: Mapping[str, NeighbourEntries] | None = None,
    facts: Mapping[str, Facts] | None = None,
    on_checked: Callable[[int], None] = lambda _: None,
    states: Mapping[str, Interfaces] | None = None,
) -> Proof:
    """Checks a fabric. With STATE_DB's `acl_status`, a deny rule that failed counts as absent.

    `neighbours` is None for saved configurations. Otherwise a leaf that is missing from it could
    not be read. The same goes for `states`, which show the VRFs that interfaces are really in.

    No configuration is kept, so `configs` may make each on demand, in a worker process. A switch
    is first checked as if no other misplaced a tenant's address, and again if that may matter.
    `on_checked` is called after each check, with the number of switches that are newly checked.
    """
    owners = owners_of(topology, ((claim.owner, claim.ports) for claim in claims.values()))
    allocations, reader = Allocations(topology, owners, {}), QosReader(topology.fabric.spec.classes)

    def subject(name: str) -> CheckedSwitch:
        status, learned = acl_status[name] if acl_status else None, (neighbours or {}).get(name)
        state = None if states is None else states.get(name, UNREAD)
        return CheckedSwitch(topology, allocations, name, configs[name], status, learned, state)

    def check(name: str) -> _Checked:
        switch, version = subject(name), topology.switches[name].spec.sonic_version
        config, qos = switch.config, reader.read(switch.config)
        return _Checked(
            prove_switch(switch),
            blocking_errors(config, (facts or {}).get(name, Facts()).release(version))[:1],
            [*check_lossless(topology, name, config, qos)],
            read_links(topology, name, config, qos),
            switch.places,
        )

    checked: dict[str, _Checked] = {}
    allocations.compute_all()
    for name, result in _on_each(topology, check, [*configs]):
        checked[name] = result
        on_checked(1)
    places = {name: own.places for name, own in checked.items()}
    allocations = Allocations(topology, owners, places, claims.values())
    placement = allocations.placement
    failed = {name for name, own in checked.items() if own.isolation.findings}
    if again := [name for name in checked if placement.bears_on(name, has_findings=name in failed)]:
        allocations.compute_all()
        for name, isolation in _on_each(topology, lambda n: prove_switch(subject(n)), again):
            checked[name] = checked[name]._replace(isolation=isolation)
            on_checked(0)
    return _joined(topology, allocations, checked, neighbours, has_states=states is not None)


def _on_each(
    topology: Topology, work: Callable[[str], _T], names: list[str]
) -> Iterator[tuple[str, _T]]:
    """Does the first switch of each role here, so that workers inherit the caches that it fills."""
    firsts = {topology.switches[name].spec.role: name for name in reversed(names)}.values()
    done = {name: work(name) for name in names if name in firsts}
    # A fork costs more in a larger process, so a large fabric has larger batches.
    batch = max(SWITCHES_A_BATCH, len(names) // _MOST_BATCHES)
    rest = parallel_map(work, [name for name in names if name not in done], batch=batch)
    return ((name, done[name] if name in done else next(rest)) for name in names)


def _joined(
    topology: Topology,
    allocations: Allocations,
    checked: Mapping[str, _Checked],
    neighbours: Container[str] | None,
    *,
    has_states: bool,
) -> Proof:
    owners, placement = allocations.owners, allocations.placement
    report, lossless, caveats = Report(), Report(), []
    for name, own in checked.items():
        for finding in own.isolation.findings:
            report.add(finding, like=finding if finding.ports else None)
        caveats += own.isolation.caveats
        for problem in own.blocking_errors:
            message = f"it rejects every Set, so its rules cannot change, because of {problem}"
            warning = Finding("Unpatchable", name, (), message)
            report.add(warning, fails=False, like=problem.partition(" ")[2])
        for finding, fails in own.lossless:
            lossless.add(finding, fails=fails)
    findings = report.findings
    if neighbours is not None:
        unread = (name for name in checked if name not in neighbours)
        findings += (found for name in unread for found in _unread(topology, placement, name))
    transport = check_transport(topology, {name: own.links for name, own in checked.items()})
    exceptions = [*_exceptions(topology, placement)]
    has_ipv6 = any(map(topology.has_ipv6_hosts, checked))
    if has_ipv6:
        exceptions.insert(1, _SOLICITED)
    if (topology.prefixes or placement.former or has_ipv6) and neighbours is None:
        exceptions.append(_UNSEEN)
    if placement.vrfs.holders and not has_states:
        exceptions.append(_UNAPPLIED)
    on_trust = [*taken_on_trust(topology, placement.vrfs.holders)]
    return Proof(
        fabric=topology.fabric.name,
        findings=findings + lossless.findings + transport.findings,
        owners=dict(sorted(Counter(owners.values()).items())),
        idle_ports=len(topology.hosts) - len(owners),
        switches=len(checked),
        lossless=[c.name for c in topology.fabric.spec.lossless_classes],
        left_out=[name for name in topology.switches if name not in checked],
        exceptions=on_trust + exceptions + caveat_lines(caveats) + transport.exceptions,
        warnings=report.warnings + lossless.warnings + transport.warnings,
        shape=transport.shape,
        services=[service.name for service in topology.fabric.spec.isolation.services],
        confines=_confines(topology),
        vrfs=sorted(placement.vrfs.holders),
        on_trust=on_trust,
    )


def findings_on(switch: CheckedSwitch, qos: SwitchQos) -> list[Finding]:
    """Runs the checks that need only one switch. `check_transport` runs the rest."""
    topology, name, lossless = switch.topology, switch.name, Report()
    for finding, fails in check_lossless(topology, name, switch.config, qos):
        lossless.add(finding, fails=fails)
    placement = switch.allocations.placement
    unread = _unread(topology, placement, name) if switch.neighbours is None else ()
    return [*prove_switch(switch).findings, *unread, *lossless.findings]


def _unread(topology: Topology, placement: Placement, switch: str) -> Iterator[Finding]:
    """Reports a switch whose neighbour entries were not read, if the proof needs them."""
    has_prefixes = topology.prefixes or placement.former
    if (has_prefixes and topology.host_ports(switch)) or topology.has_ipv6_hosts(switch):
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
    yield from placement.vrfs.exceptions()
    yield from unchecked_routing(topology)

"""What owners would lose because the input does not mention it, which takes --prune.

A switch's rules say whose a port is, and not which intent asked for it. So a file that was
forgotten looks just like a job that has ended.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from railwright.api.kinds import Resources
from railwright.common.text import listed
from railwright.configdb.config import lookup
from railwright.isolation.acl.entries import is_named_for
from railwright.isolation.acl.permit_rules import Permit
from railwright.isolation.acl.prefix_addresses import INTERFACE, subnet_in
from railwright.isolation.acl.rules import Rule, read_rule
from railwright.isolation.acl.tables import TABLES
from railwright.planner.dry_run import DryRun
from railwright.planner.model import Observed
from railwright.topology.addresses import AddressSet, Span, subnet
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim, member_ports
from railwright.topology.static_claims import static_intents
from railwright.topology.topology import Topology


@dataclass(frozen=True)
class Loss:
    owner: str
    ports: list[str]
    destinations: list[str]
    """Addresses that it could no longer reach: a service, or hosts of a leaf that is left out."""


def describe(losses: Iterable[Loss]) -> str:
    def of(loss: Loss) -> str:
        ports = [listed(loss.ports, 2)] if loss.ports else []
        reach = [f"the way to {listed(loss.destinations, 2)}"] if loss.destinations else []
        return f"from {loss.owner} {' and '.join(ports + reach) or 'its rules'}"

    each = [*map(of, losses)]
    return "; ".join(each[:5]) + (f"; and from {len(each) - 5:,} more owners" if each[5:] else "")


def losses(resources: Resources, found: Mapping[str, Observed], dry_run: DryRun) -> list[Loss]:
    planner = dry_run.outcome
    topology, claims = planner.topology, planner.allocator.claims
    if planner.goal.to_unmanage:
        return []
    removed: dict[str, set[tuple[str, Permit]]] = {}
    mentioned = _mentioned(resources, topology, claims)
    for leaf, name, rule in _removed(found, dry_run):
        # Any other rule is someone's edit, and its repair must not wait for consent.
        if isinstance(rule.exact, Permit) and is_named_for(name, rule.exact):
            removed.setdefault(rule.owner, set()).add((leaf, rule.exact))
        elif rule.owner not in mentioned:
            removed.setdefault(rule.owner, set())
    if not removed:
        return []
    kept = defaultdict(set)
    for rule in (rule for view in planner.views.values() for rule in view.rules.values()):
        if isinstance(rule.exact, Permit):
            kept[rule.owner].add(rule.exact.destination)
    on_ports = _port_subnets(topology, found)
    idle = {claim.owner for claim in claims.values() if claim.standing == "Idle"}
    every = []
    for owner, permits in sorted(removed.items()):
        # The idle owner has every port that the input gives to no one else.
        ports = set() if owner in idle else _ports(topology, permits) - mentioned.get(owner, set())
        # A tenant's prefix stays for as long as any port that had it.
        led_to = AddressSet.of(
            p.destination
            for _, p in permits
            if not p.is_discovery and (p.service or not p.is_tenants)
        )
        lost = led_to - AddressSet.of(kept[owner]) - on_ports
        names = [*map(topology.describe, in_order(ports))]
        every.append(Loss(owner, names, [*map(str, lost.prefixes())]))
    return [
        loss for loss in every if loss.ports or loss.destinations or loss.owner not in mentioned
    ]


def _removed(found: Mapping[str, Observed], dry_run: DryRun) -> Iterator[tuple[str, str, Rule]]:
    """The permits that the switches have now and that some Set removes, by leaf and name."""
    for change in (change for stage in dry_run.stages for change in stage.changes):
        for key, after in change.edits.items():
            is_removal = key.table == "ACL_RULE" and key.head in TABLES and after is None
            entry = lookup(found[change.switch].config, key) if is_removal else None
            if entry and (rule := read_rule(key.name, entry)).forwards:
                yield change.switch, key.name, rule


def _mentioned(
    resources: Resources, topology: Topology, claims: Mapping[str, Claim]
) -> dict[str, set[PortId]]:
    """By owner. A dedicated node's ports on a leaf in Maintenance are named, but not claimed."""
    ports: dict[str, set[PortId]] = {}
    for claim in claims.values():
        ports.setdefault(claim.owner, set()).update(claim.ports)
    for intent in static_intents(resources, topology):
        if standing := claims.get(intent.ref.key):
            ports[standing.owner].update(member_ports(intent, topology)[0])
    return ports


def _ports(topology: Topology, permits: set[tuple[str, Permit]]) -> set[PortId]:
    """A rule to a port speaks for it too, as its own may have been tampered with."""
    senders = {PortId(leaf, name) for leaf, permit in permits for name in permit.ports}
    subnets = {permit.prefix for _, permit in permits if not permit.is_tenants}
    reached = (port for span in subnets for port in topology.hosts_in(span))
    return senders | {port for port in reached if topology.switches[port.switch].spec.forwards}


def _port_subnets(topology: Topology, found: Mapping[str, Observed]) -> AddressSet:
    """As declared or as configured: a loss there is a port's, or a change of its address."""
    declared = (subnet(address) for port in topology.ports.values() for address in port.addresses)
    names = (name for seen in found.values() for name in seen.config.get(INTERFACE, ()))
    configured: Iterator[Span] = filter(None, map(subnet_in, names))
    return AddressSet.of(chain(declared, configured))

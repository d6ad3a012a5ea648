"""Finds what owners would lose because the input omits it, which needs --prune.

A switch's rules show which owner has a port, but not which intent asked for it. So a file that was
left out looks just like a job that has ended.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

from railwright.api.kinds import Resources
from railwright.common.text import listed
from railwright.configdb.config import Entry, Key, entries, lookup
from railwright.configdb.interfaces import ROUTED
from railwright.isolation.backend import Withdrawn
from railwright.isolation.backends import BACKEND
from railwright.isolation.prefixes import subnet_in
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
        reach = [f"access to {listed(loss.destinations, 2)}"] if loss.destinations else []
        return f"from {loss.owner} {' and '.join(ports + reach) or 'its rules'}"

    each = [*map(of, losses)]
    return "; ".join(each[:5]) + (f"; and from {len(each) - 5:,} more owners" if each[5:] else "")


def losses(resources: Resources, found: Mapping[str, Observed], dry_run: DryRun) -> list[Loss]:
    planner = dry_run.outcome
    topology, claims = planner.topology, planner.allocator.claims
    if planner.goal.to_unmanage:
        return []
    remaining = (view.config for view in planner.views.values())
    if not (withdrawn := BACKEND.withdrawn(_removed(found, dry_run), remaining)):
        return []
    declared = _declared_ports(resources, topology, claims)
    on_ports = _port_subnets(topology, found)
    idle = {claim.owner for claim in claims.values() if claim.standing == "Idle"}
    every = []
    for owner, lost in sorted(withdrawn.items()):
        # The idle owner has every port that the input gives to no one else.
        ports = set() if owner in idle else _ports(topology, lost) - declared.get(owner, set())
        names = [*map(topology.describe, in_order(ports))]
        every.append(Loss(owner, names, [*map(str, (lost.destinations - on_ports).prefixes())]))
    return [loss for loss in every if loss.ports or loss.destinations or loss.owner not in declared]


def _removed(found: Mapping[str, Observed], dry_run: DryRun) -> Iterator[tuple[str, Key, Entry]]:
    """Yields the entries that the switches have now and that some Set removes."""
    for change in dry_run.changes:
        for key, after in change.edits.items():
            if after is None and (entry := lookup(found[change.switch].config, key)):
                yield change.switch, key, entry


def _declared_ports(
    resources: Resources, topology: Topology, claims: Mapping[str, Claim]
) -> dict[str, set[PortId]]:
    """Returns each owner's declared ports, including unclaimed ones on a leaf in Maintenance."""
    ports: dict[str, set[PortId]] = {}
    for claim in claims.values():
        ports.setdefault(claim.owner, set()).update(claim.ports)
    for intent in static_intents(resources, topology):
        if static := claims.get(intent.ref.key):
            ports[static.owner].update(member_ports(intent, topology)[0])
    return ports


def _ports(topology: Topology, lost: Withdrawn) -> set[PortId]:
    """Returns the permits' source and destination ports, since either rule may have been edited."""
    reached = (port for span in lost.subnets for port in topology.hosts_in(span))
    return lost.senders | {port for port in reached if topology.switches[port.switch].spec.forwards}


def _port_subnets(topology: Topology, found: Mapping[str, Observed]) -> AddressSet:
    """Returns every port's declared or configured subnet. A loss there is reported as a port's."""
    declared = (subnet(address) for port in topology.ports.values() for address in port.addresses)
    names = (key.name for seen in found.values() for key, _ in entries(seen.config, *ROUTED))
    configured: Iterator[Span] = filter(None, map(subnet_in, names))
    return AddressSet.of(chain(declared, configured))

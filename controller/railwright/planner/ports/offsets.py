"""Finds ports of one tenant that would have the same address in a prefix too small for them all."""

from collections.abc import Iterable, Iterator, Set

from railwright.api.reasons import Reason
from railwright.planner.model import Condition, Refused, Waiting
from railwright.topology.addresses import Span
from railwright.topology.cabling import PortId, in_order
from railwright.topology.topology import Topology


def clashes(
    topology: Topology, owner: str, ports: Iterable[PortId], leaving: Set[PortId] = frozenset()
) -> Iterator[Condition]:
    """`leaving` are the ports that the owner has given up, and that may still be in its VRF."""
    small = topology.small_prefixes.get(owner, ())
    hosts = in_order({*leaving, *ports} & topology.hosts.keys()) if small else []
    for prefix in small:
        subnets = ((s, port) for port in hosts for s in topology.hosts[port].subnets)
        moved = ((s.moved_into(prefix), s, p) for s, p in subnets if s.version == prefix.version)
        last: tuple[Span, Span, PortId] | None = None
        for span, own, port in sorted(moved):
            # The ports of one interface share its subnet.
            if last and last[0].overlaps(span) and last[1] != own:
                problem = f"{last[2]} and {port} would both have {span}"
                if leaving.isdisjoint((last[2], port)):
                    hint = f"give the Tenant a larger prefix than {prefix}, or move a job"
                    yield Refused(Reason.PREFIX_IN_USE, f"{problem}; {hint}")
                else:
                    yield Waiting(Reason.HANDOVER, f"{problem}, until one has left the VRF")
            if not last or span.last >= last[0].last:
                last = span, own, port

"""What else lies in a tenant's prefix, and how to get it out."""

from collections.abc import Collection, Iterator

from railwright.api.faults import listed
from railwright.fabric.addresses import AddressSet
from railwright.fabric.topology import PortId, in_order
from railwright.plan import lingering
from railwright.plan.addresses import Trace
from railwright.plan.grants import Grants
from railwright.plan.model import Refused, Verdict, Waiting


def of_prefix(grants: Grants, owner: str) -> Iterator[Verdict]:
    if grants.numbering.is_clear(owner):
        return
    mentions, prefixes = grants.mentions, listed(grants.topology.prefixes[owner])
    for other in sorted(mentions.intruders[owner]):
        yield _intruder(grants, owner, other)
    for port in in_order(mentions.astray[owner]):
        addresses = grants.views[port.switch].addresses
        traces = sorted(addresses.possible) + sorted(addresses.lingering)
        trace = next(t for t in traces if (t.port, t.prefix.owner) == (port.name, owner))
        holder = listed(sorted(mentions.sources[port])) or "no tenant"
        problem = f"{prefixes} would lead to {port}, a port of {holder}"
        if trace in addresses.lingering:
            yield _lingers(grants, problem, port.switch, [trace])
        yield Waiting("PrefixInUse", f"{problem}, until {trace.name} has gone")
    why = f"{prefixes} may be another's on {listed(sorted(grants.numbering.unrecalled))}"
    yield Waiting("SwitchUnread", f"{why}, whose ledger has not been read")


def of_place(grants: Grants, port: PortId) -> Verdict:
    leaf, trace = grants.numbering.clashes[port]
    problem = f"the address of {port} in the prefix of {trace.prefix.owner} is not free"
    if trace in grants.views[leaf].addresses.lingering:
        return _lingers(grants, problem, leaf, [trace])
    other = PortId(leaf, trace.port)
    why = f"{other} may still have {trace.span}, and keeps it until it leaves the tenant"
    return Waiting("PrefixInUse", f"{problem}: {why}")


def of_foreign_addresses(grants: Grants, owner: str, ports: Collection[PortId]) -> Verdict | None:
    """An address that someone else gave a port, to which another owner's rules lead."""
    rules = grants.mentions.tenant_rules
    for leaf in sorted({port.switch for port in ports} & grants.views.keys()):
        for entry, span in sorted(grants.views[leaf].addresses.foreign):
            others = (o for o in rules if o != owner and any(map(span.overlaps, rules[o])))
            if (port := PortId(leaf, entry.split("|")[1])) in ports and (who := listed(others)):
                problem = f"{entry} on {leaf} lets {who} reach {port}; remove it"
                vaguely = f"{port} has an address that others can reach; see that Switch"
                return Refused("PrefixInUse", problem, vaguely)
    return None


def _intruder(grants: Grants, owner: str, other: str) -> Verdict:
    mentions, prefixes = grants.mentions, listed(grants.topology.prefixes[owner])
    placed = mentions.tenant_prefixes
    switches = {name for p in placed if p.owner == other for name in placed[p]}
    where = listed(sorted(switches or mentions.leaves[other]))
    if "|" in other:
        problem = f"{other} on {where} lies inside {prefixes}"
        return Refused("PrefixInUse", f"{problem}; remove it, or choose another prefix")
    declared = AddressSet.of(grants.topology.prefixes[owner])
    for leaf in sorted(switches):
        found = sorted(grants.views[leaf].addresses.lingering)
        if traces := [
            t for t in found if t.prefix.owner == other and any(declared.within(t.prefix.span))
        ]:
            return _lingers(grants, f"{prefixes} is not free", leaf, traces)
    problem = f"{other} may still have a rule, an address or a neighbour in {prefixes}"
    return Waiting("PrefixInUse", f"{problem} on {where}; it is free once those have gone")


def _lingers(grants: Grants, problem: str, leaf: str, traces: list[Trace]) -> Verdict:
    verdict = lingering.obstacle(grants.topology, grants.views[leaf], leaf, traces)
    return type(verdict)("PrefixInUse", f"{problem}: {verdict.message}")

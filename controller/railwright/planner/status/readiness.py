"""Whether a claim's pods may be released, and if not, what stands in the way."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.compiler.acl import SPACES
from railwright.configdb.config import natural
from railwright.isolation.acl.permit_rules import Permit, Reach
from railwright.isolation.acl.prefix_addresses import advertises_connected
from railwright.isolation.acl.rules import covers, repeats, serves
from railwright.isolation.acl.tables import Table
from railwright.planner.context import SwitchContext, SwitchContexts
from railwright.planner.model import Condition, Ready, Refused, Waiting, worst
from railwright.planner.ports import occupancy, stale_neighbours
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.status.health import (
    SEE_THE_SWITCH,
    is_guarded,
    isolation_obstacles,
    why_unwritten,
    write_policy,
)
from railwright.planner.switches import lldp
from railwright.planner.switches.open_leaves import OpenLeaves
from railwright.planner.switches.view import SwitchView
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER, tenant_of

_SEE_THE_LOG = "the operator's log has the details"
_DENIED = Refused(
    Reason.READ_DENIED,
    "it will not show its addresses and neighbours, which tenant prefixes need; "
    "let the login read STATE_DB and APPL_DB",
)


def of_claim(
    key: str,
    allocator: PortAllocator,
    contexts: SwitchContexts,
    open_leaves: OpenLeaves,
    *,
    released: bool,
) -> Condition:
    """Once released, a claim answers only for its own ports: not for its tenant's next job."""
    claim = allocator.claims[key]
    claim = replace(claim, ports=allocator.due_to(claim))
    if not claim.ports and not claim.standing:
        return Refused(Reason.NO_PORTS, "it claims no port on a switch that forwards")
    if obstacle := next(_port_obstacles(key, claim, allocator), None):
        return obstacle
    if not released and (reserved := in_order(claim.ports & allocator.reserved)):
        return Waiting(Reason.BASE_ROLLOUT, f"{listed(reserved, 2)}: a base change is under way")
    served = _served(claim, allocator, open_leaves)
    if isinstance(served, Ready):
        served = open_leaves.obstacle(claim.leaves, is_running=released) or served
    return worst(_leaf_obstacles(claim, allocator, contexts, released), served)


def exposure(
    key: str, ports: Collection[PortId], allocator: PortAllocator, open_leaves: OpenLeaves
) -> Condition | None:
    """Only what could let a packet pass between owners, so that a job's growth is none."""
    topology, claim = allocator.topology, allocator.claims.get(key)
    ports = [port for port in ports if topology.mode_of(port.switch) == "Enforce"]
    for port in ports:
        if port.switch in open_leaves.unread:
            return Waiting(Reason.SWITCH_UNREAD, f"{port.switch} cannot be read")
        if not claim or allocator.assigned.owner_of.get(port) != claim.owner:
            return Waiting(Reason.NOT_GRANTED, f"{topology.describe(port)} is not its job's")
        if allocator.blockers(claim.owner, port):
            return Waiting(
                Reason.HANDOVER, f"{topology.describe(port)} is in another owner's rules"
            )
    foreign = claim and occupancy.of_foreign_addresses(allocator, claim.owner, {*ports})
    return foreign or open_leaves.obstacle({port.switch for port in ports})


def startable(key: str, allocator: PortAllocator, contexts: SwitchContexts) -> frozenset[PortId]:
    """One pod's conflict or handover holds no other, and a leaf that only observes holds none."""
    claim, mode_of = allocator.claims[key], allocator.topology.mode_of
    unguarded = frozenset(
        port
        for port in claim.ports
        if port.switch in allocator.views and mode_of(port.switch) == "Observe"
    )
    granted = frozenset(
        port
        for port in claim.ports - unguarded - allocator.reserved
        if _has(key, port, allocator)
        and not _is_miscabled(key, port, allocator)
        and not allocator.blockers(claim.owner, port)
        and port not in allocator.numbering.clashes
    )
    obstacles = _leaf_obstacles(replace(claim, ports=granted), allocator, contexts, released=False)
    is_held = not (granted and allocator.numbering.is_clear(claim.owner)) or any(
        obstacle.reason != Reason.OBSERVING for obstacle in obstacles
    )
    return unguarded if is_held else unguarded | granted


def _has(key: str, port: PortId, allocator: PortAllocator) -> bool:
    owner = allocator.claims[key].owner
    if owner != NO_OWNER:
        return allocator.granted.owner_of.get(port) == owner
    # No rule will show that its pods run there, so the record must.
    is_ours = allocator.assigned.owner_of.get(port) == owner and allocator.is_usable(port)
    return is_ours and allocator.is_recorded(owner, port) and not allocator.blind_to


def _is_miscabled(key: str, port: PortId, allocator: PortAllocator) -> bool:
    """A new job is not started on such a port, even if its tenant has the port already."""
    claim = allocator.claims[key]
    is_new = not claim.standing and not allocator.may_be_running(key)
    return port in allocator.lldp_neighbours.barred and (
        is_new or allocator.is_withheld(claim.owner, port)
    )


def _leaf_obstacles(
    claim: Claim, allocator: PortAllocator, contexts: SwitchContexts, released: bool
) -> Iterator[Condition]:
    if claim.owner == NO_OWNER:
        return iter(())  # It needs only the drops, and `OpenLeaves` answers for those.
    own = allocator.reach_of(claim.owner, claim.ports)
    peers = own if released else allocator.granted.reach(claim.owner)
    leaves = set(peers.sources)
    if not released:
        # A peer may be running on a leaf that is not yet known, though we have not granted it.
        theirs = allocator.assigned.reach(claim.owner).sources
        leaves.update(leaf for leaf in theirs if not allocator.references.is_known(leaf))
    return (
        obstacle
        for leaf in sorted(leaves, key=natural)
        if (obstacle := _leaf_obstacle(contexts(leaf), claim.owner, own, peers, released))
    )


def _served(claim: Claim, allocator: PortAllocator, open_leaves: OpenLeaves) -> Condition:
    leaves = {port.switch for port in claim.ports}
    if auditing := [leaf for leaf in leaves if allocator.topology.mode_of(leaf) == "Audit"]:
        where = listed(sorted(auditing, key=natural))
        return Waiting(
            Reason.AUDITING, f"its permits are in place, but nothing is dropped on {where}"
        )
    ports, switches = counted(len(claim.ports), "port"), counted(len(leaves), "switch")
    reason, message = Reason.ISOLATED, f"{ports} on {switches}, read back as Active"
    if claim.owner == NO_OWNER:
        reason = Reason.NO_TENANT
        message = f"no Tenant has its namespace, so its {ports} on {switches} reach nothing"
    if prefixes := allocator.numbering.in_use(claim.owner):
        message += f", with addresses in {listed(prefixes)}"
    configs = ((leaf, allocator.views[leaf].config) for leaf in sorted(leaves, key=natural))
    if silent := [
        leaf for leaf, c in configs if not all(advertises_connected(c, p.version) for p in prefixes)
    ]:
        message += f"; those need connected routes advertised, which {listed(silent)} may not do"
    if kept := in_order(filter(allocator.lldp_neighbours.barred.__contains__, claim.ports)):
        message += f"; it keeps {listed(kept, 2)}, which LLDP shows miscabled"
    if unknown := open_leaves.unknown(leaves):
        message += f"; {listed(unknown)} cannot be read now"
    if unadopted := open_leaves.unadopted(leaves):
        problem = f"any host on {listed(unadopted)} can reach it until that leaf enforces"
        return Ready(Reason.PARTLY_ISOLATED, f"{message}, but {problem}")
    return Ready(reason, message)


def _port_obstacles(key: str, claim: Claim, allocator: PortAllocator) -> Iterator[Condition]:
    topology, owner = allocator.topology, claim.owner

    def among(test: Callable[[PortId], object]) -> list[PortId]:
        return in_order(filter(test, claim.ports))

    def names(ports: list[PortId]) -> str:
        return listed(map(topology.describe, ports), 2)

    if ports := among(lambda port: allocator.assigned.owner_of[port] != owner):
        others = {k: allocator.claims[k] for k in allocator.claimants[ports[0]]}
        rivals = sorted(k for k, c in others.items() if c.owner != owner and c.standing != "Idle")
        own = [k for k in rivals if tenant_of(others[k].owner) == tenant_of(owner)]
        hint = "give each job whole nodes, or set the Fabric's gate.keepApart"
        if any(other.standing == "Dedicated" for other in others.values()):
            hint = "move the job, or take the dedicated node out of its Tenant"
        yield Refused(
            Reason.PORT_CONFLICT,
            *(
                f"{names(ports)}: claimed by {key}, and also claimed by {who}. "
                f"A port has one owner; {hint}"
                for who in (listed(rivals), listed(own) or "another owner")
            ),
        )
    if ports := among(lambda port: not allocator.is_usable(port)):
        why = allocator.mismatches.get(ports[0], "its Switch has a fault, or no longer lists it")
        yield Refused(
            Reason.PORT_UNUSABLE, f"{names(ports)}: {why}; correct the Switch or the port"
        )
    if ports := among(lambda port: _is_miscabled(key, port, allocator)):
        heard = f"by LLDP, {ports[0]} {allocator.lldp_neighbours.barred[ports[0]]}"
        also = f" (also miscabled: {listed(ports[1:], 2)})" if ports[1:] else ""
        yield Refused(Reason.MISCABLED, f"{heard}{also}; {lldp.HINT}")
    if objection := allocator.held.get(key):
        yield objection
    if ports := among(lambda port: allocator.blockers(owner, port)):
        other = min(allocator.blockers(owner, ports[0]))
        yield _handover(allocator, ports, names(ports), other)
    for condition in occupancy.of_prefix(allocator, owner):
        yield replace(condition, for_tenant=f"its Tenant's prefix is not yet free; {_SEE_THE_LOG}")
    if foreign := occupancy.of_foreign_addresses(allocator, owner, claim.ports):
        yield foreign
    for port in among(lambda port: port in allocator.numbering.clashes)[:1]:
        yield occupancy.of_place(allocator, port)
    is_unrecorded = owner == NO_OWNER and not all(
        _has(key, port, allocator) for port in claim.ports
    )
    if allocator.blind_to or is_unrecorded or not allocator.is_served(claim):
        if policy := write_policy(topology):
            yield type(policy)(policy.reason, f"{policy.message}; its rules would fit")
        if allocator.blind_to:
            why = "unread, or with a Set that may yet land; reach it as Active, or mark it Fenced"
            yield Waiting(
                Reason.SWITCH_UNREAD,
                f"nothing is granted: {listed(sorted(allocator.blind_to))} is {why}",
            )
        for port in among(lambda port: allocator.numbering.is_unseen(port.switch))[:1]:
            view = allocator.views[port.switch]
            silent = Waiting(Reason.SWITCH_UNREAD, view.read_error or "it has not been read yet")
            yield _on(port.switch, _DENIED if view.was_read else silent)
        yield Waiting(Reason.RECORDING, "its ports are being recorded before the first write")


def _handover(allocator: PortAllocator, ports: list[PortId], names: str, other: str) -> Condition:
    """Where another owner's job ran is its own business, so a tenant is told no leaf either."""
    if unread := allocator.references.unknown_leaves(other):
        why = f"{names}: {listed(sorted(unread))} may still hold rules of {other}"
        vaguely = f"{names}: a switch may still hold another owner's rules"
        views = map(allocator.views.get, unread)
        if all(view and view.was_read and not view.read_error for view in views):
            return Waiting(Reason.HANDOVER, why, vaguely).reworded(
                after=", until its token is replaced"
            )
        return Waiting(Reason.SWITCH_UNREAD, why, vaguely).reworded(
            after="; reach it, or mark it Fenced"
        )
    if other not in allocator.references.writers(ports[0]):
        leaf, view = ports[0].switch, allocator.views[ports[0].switch]
        traces = sorted(t for t in view.addresses.stale_neighbours if PortId(leaf, t.port) in ports)
        condition = stale_neighbours.obstacle(allocator.topology, view, leaf, traces)
        return replace(
            condition,
            for_tenant=f"{leaf} still has another owner's neighbour entry; {_SEE_THE_LOG}",
        )
    where = listed(sorted(allocator.references.leaves[other], key=natural))
    why = f"{names}: still in the rules of"
    return Waiting(Reason.HANDOVER, f"{why} {other} on {where}", f"{why} another owner")


def _leaf_obstacle(
    context: SwitchContext, owner: str, own: Reach, peers: Reach, released: bool
) -> Condition | None:
    view, leaf = context.view, context.switch
    outward = own.sources.get(leaf, {}).items()
    inward = [(g, ports) for g, ports in peers.sources.get(leaf, {}).items() if g in own.addresses]
    permits = _permits_by_table(view, owner)
    pairs = [(ports, peers.addresses[g]) for g, ports in outward]
    pairs += [(ports, own.addresses[g]) for g, ports in inward]
    # An outgoing table lets anyone reach a service, and a running job waits for no new one.
    served = () if released else set(view.tables.current) - view.successors
    senders = (PortId(leaf, name) for _, names in outward for name in names)
    is_addressed = all(
        map(view.addresses.confirms, context.allocator.numbering.wanted(senders, owner))
    )
    if (
        is_addressed
        and (released or (view.token is not None and not view.read_error))
        and (leaf not in own.sources or is_guarded(context, released=released))
        and all(
            covers(found, ports, addresses.within(SPACES[version]))
            for version, _, found in permits
            for ports, addresses in pairs
        )
        and all(
            serves(found, ports, own.services.within(SPACES[version]))
            for version, table, found in permits
            if table in served
            for _, ports in outward
        )
        and all(
            repeats(found, wanted)
            for wanted in own.permits(leaf)
            if wanted.is_discovery
            for version, table, found in permits
            if version == 6 and table not in view.tables.outgoing
        )
    ):
        return None
    obstacle = why_unwritten(context)
    if not obstacle and (found := next(isolation_obstacles(context, owner), None)):
        obstacle = replace(found, for_tenant=SEE_THE_SWITCH)
    if not obstacle and not is_addressed and view.addresses.configured and not view.addresses.told:
        obstacle = _DENIED
    what = "rules" if is_addressed else "rules and addresses"
    return _on(leaf, obstacle or Waiting(Reason.PROGRAMMING, f"its {what} are not yet Active"))


def _permits_by_table(view: SwitchView, owner: str) -> list[tuple[int, Table | None, list[Permit]]]:
    """A packet needs a permit in each table that drops, or else in the one that is going to."""
    found: list[tuple[int, Table | None, list[Permit]]] = []
    for version in SPACES:
        own = [table for table in view.tables.all if table.version == version]
        for table in [*view.filtering.intersection(own)] or own[:1] or (None,):
            permits = view.permits_of(owner, table.name) if table else {}
            found.append((version, table, [*permits.values()]))
    return found


def _on(leaf: str, obstacle: Condition) -> Condition:
    is_unread = obstacle.reason == Reason.SWITCH_UNREAD
    told = replace(obstacle, for_tenant=f"it cannot be read; {SEE_THE_SWITCH}")
    return (told if is_unread else obstacle).reworded(f"{leaf}: ")

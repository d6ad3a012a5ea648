"""Works out a claim's `Ready` condition: whether its pods may start and, if not, why."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.configdb.config import natural
from railwright.isolation.prefixes import advertises_connected
from railwright.isolation.reach import Reach
from railwright.planner.context import SwitchContext, SwitchContexts
from railwright.planner.model import Condition, Ready, Refused, Waiting, worst
from railwright.planner.ports import occupancy, stale_neighbours
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.status import vrfs
from railwright.planner.status.health import (
    SEE_THE_SWITCH,
    is_enforcing,
    isolation_obstacles,
    why_unwritten,
    write_policy,
)
from railwright.planner.switches import lldp
from railwright.planner.switches.open_leaves import OpenLeaves
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim
from railwright.topology.owners import NO_OWNER, tenant_of
from railwright.topology.sharing import why_partial

_SEE_THE_LOG = "the operator's log has the details"
_DENIED = Refused(
    Reason.READ_DENIED,
    "it will not show its addresses and neighbours, which tenant prefixes need; "
    "let the login read STATE_DB and APPL_DB",
)


def of_claim(
    key: str, allocator: PortAllocator, contexts: SwitchContexts, open_leaves: OpenLeaves
) -> Condition:
    """Once released, a claim depends only on its own ports, and not on its tenant's next job."""
    claim, released = allocator.claims[key], key in allocator.released
    claim = replace(claim, ports=allocator.due_to(claim))
    if not claim.ports and not claim.standing:
        return Refused(Reason.NO_PORTS, "it claims no port on a switch that forwards")
    if obstacle := next(_port_obstacles(key, claim, allocator), None):
        return obstacle
    if not released and (reserved := allocator.why_reserved(claim.ports)):
        return reserved
    served = _served(claim, allocator, open_leaves)
    if isinstance(served, Ready):
        served = open_leaves.obstacle(claim.leaves, is_running=released) or served
    obstacles = leaf_obstacles(claim, allocator, contexts, released)
    return worst((obstacle for _, obstacle in obstacles), served)


def is_granted(key: str, port: PortId, allocator: PortAllocator) -> bool:
    owner = allocator.claims[key].owner
    if owner != NO_OWNER:
        return allocator.granted.owner_of.get(port) == owner
    # No rule will show that its pods run there, so the record must.
    is_ours = allocator.assigned.owner_of.get(port) == owner and allocator.is_usable(port)
    return is_ours and allocator.is_recorded(owner, port) and not allocator.unknown


def is_miscabled(key: str, port: PortId, allocator: PortAllocator) -> bool:
    """Whether LLDP bars the claim from a port. It bars a new job even from its tenant's port."""
    claim = allocator.claims[key]
    is_new = not claim.standing and not allocator.may_be_running(key)
    return port in allocator.lldp.barred and (is_new or allocator.is_withheld(claim.owner, port))


def leaf_obstacles(
    claim: Claim, allocator: PortAllocator, contexts: SwitchContexts, released: bool
) -> Iterator[tuple[str, Condition]]:
    if claim.owner == NO_OWNER:
        return iter(())  # It needs only the deny rules, which `OpenLeaves` checks.
    own = allocator.reach_of(claim.owner, claim.ports)
    # No rule for a port in a VRF names another, so the tenant's other leaves have nothing to do.
    stands_alone = released or "" not in vrfs.vrfs_of(claim, allocator)
    peers = own if stands_alone else allocator.granted.reach(claim.owner)
    leaves = set(peers.sources)
    if not stands_alone:
        # A peer may be running on a leaf that is not yet known, though we have not granted it.
        theirs = allocator.assigned.reach(claim.owner).sources
        leaves.update(leaf for leaf in theirs if not allocator.references.is_known(leaf))
    found = (
        (leaf, obstacle)
        for leaf in sorted(leaves, key=natural)
        if (obstacle := _leaf_obstacle(contexts(leaf), claim.owner, own, peers, released))
    )
    return found if released else chain(found, vrfs.of_underlay(claim, allocator, contexts))


def _served(claim: Claim, allocator: PortAllocator, open_leaves: OpenLeaves) -> Condition:
    leaves = sorted({port.switch for port in claim.ports}, key=natural)
    if auditing := listed(leaf for leaf in leaves if allocator.topology.mode_of(leaf) == "Audit"):
        message = f"its permits are in place, but nothing is dropped on {auditing}"
        return Waiting(Reason.AUDITING, message)
    ports, switches = counted(len(claim.ports), "port"), counted(len(leaves), "switch")
    reason, message = Reason.ISOLATED, f"{ports} on {switches}, read back as Active"
    if claim.owner == NO_OWNER:
        reason = Reason.NO_TENANT
        message = f"no Tenant has its namespace, so its {ports} on {switches} reach nothing"
    if vrf := listed(filter(None, vrfs.vrfs_of(claim, allocator))):
        message += f", in {vrf}"
    prefixes = allocator.numbering.in_use(claim.owner)
    if clash := next(allocator.address_clashes(claim.owner), None):
        message += f"; its ports gain no address, since {clash.message}"
    elif prefixes:
        message += f", with addresses in {listed(prefixes)}"

    def advertises(leaf: str) -> bool:
        return all(advertises_connected(allocator.views[leaf].config, p.version) for p in prefixes)

    if silent := listed(leaf for leaf in leaves if not (vrf or advertises(leaf))):
        message += f"; those need connected routes advertised, which {silent} may not do"
    if kept := in_order(filter(allocator.lldp.barred.__contains__, claim.ports)):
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

    if unclaimed := allocator.unclaimed_by(owner, claim.ports):
        yield Refused(Reason.SHARED_INTERFACE, "; ".join(why_partial(topology, unclaimed)))
    if ports := among(lambda port: allocator.assigned.owner_of[port] != owner):
        others = {k: allocator.claims[k] for k in allocator.claimants[ports[0]]}
        rivals = sorted(k for k, c in others.items() if c.owner != owner and c.standing != "Idle")
        own = [k for k in rivals if tenant_of(others[k].owner) == tenant_of(owner)]
        hint = "give each job whole nodes, or set the Fabric's gate.keepApart"
        if any(other.standing == "Dedicated" for other in others.values()):
            hint = "move the job, or take the dedicated node out of its Tenant"
        start = f"{names(ports)}: claimed by {key}, and also claimed by "
        conflict = Refused(Reason.PORT_CONFLICT, listed(rivals), listed(own) or "another owner")
        yield conflict.reworded(start, f". A port has one owner; {hint}")
    if ports := among(lambda port: not allocator.is_usable(port)):
        why = allocator.mismatches.get(ports[0], "its Switch is invalid, or no longer lists it")
        hint = "correct the Switch or the port"
        yield Refused(Reason.PORT_UNUSABLE, f"{names(ports)}: {why}; {hint}")
    if ports := among(lambda port: is_miscabled(key, port, allocator)):
        seen = f"by LLDP, {ports[0]} {allocator.lldp.barred[ports[0]]}"
        also = f" (also miscabled: {listed(ports[1:], 2)})" if ports[1:] else ""
        yield Refused(Reason.MISCABLED, f"{seen}{also}; {lldp.HINT}")
    if objection := allocator.held.get(key):
        yield objection
    if stuck := vrfs.in_anothers_vrf(claim, allocator):
        yield stuck
    if ports := among(lambda port: allocator.blockers(owner, port)):
        other = min(allocator.blockers(owner, ports[0]))
        yield _handover(allocator, ports, names(ports), other)
    yield from vrfs.of_claim(claim, allocator)
    for condition in occupancy.of_prefix(allocator, owner):
        yield replace(condition, for_tenant=f"its Tenant's prefix is not yet free; {_SEE_THE_LOG}")
    if foreign := occupancy.of_foreign_addresses(allocator, owner, claim.ports):
        yield foreign
    for port in among(lambda port: port in allocator.numbering.clashes)[:1]:
        yield occupancy.of_offset(allocator, port)
    is_unrecorded = owner == NO_OWNER and among(lambda port: not is_granted(key, port, allocator))
    if allocator.unknown or is_unrecorded or not allocator.is_served(claim):
        if policy := write_policy(topology):
            yield type(policy)(policy.reason, f"{policy.message}; its rules would fit")
        if allocator.unknown:
            why = "unread, or with a Set that may yet land; reach it as Active, or mark it Fenced"
            unknown = listed(sorted(allocator.unknown))
            yield Waiting(Reason.SWITCH_UNREAD, f"nothing is granted: {unknown} is {why}")
        for port in among(lambda port: allocator.numbering.is_unseen(port.switch))[:1]:
            view = allocator.views[port.switch]
            silent = Waiting(Reason.SWITCH_UNREAD, view.read_error or "it has not been read yet")
            yield _on(port.switch, _DENIED if view.was_read else silent)
        yield Waiting(Reason.RECORDING, "its ports are being recorded before the first write")


def _handover(allocator: PortAllocator, ports: list[PortId], names: str, other: str) -> Condition:
    """A tenant is told neither the other owner nor the leaves on which that owner's job ran."""
    if unread := allocator.references.unknown_leaves(other):
        why = f"{names}: {listed(sorted(unread))} may still hold rules of {other}"
        vaguely = f"{names}: a switch may still hold another owner's rules"
        views = map(allocator.views.get, unread)
        if all(view and view.was_read and not view.read_error for view in views):
            until = ", until its fencing token is replaced"
            return Waiting(Reason.HANDOVER, why + until, vaguely + until)
        hint = "; reach it, or mark it Fenced"
        return Waiting(Reason.SWITCH_UNREAD, why + hint, vaguely + hint)
    if other not in allocator.references.writers(ports[0]):
        leaf, view = ports[0].switch, allocator.views[ports[0].switch]
        traces = sorted(t for t in view.addresses.stale_neighbours if PortId(leaf, t.port) in ports)
        condition = stale_neighbours.obstacle(allocator.topology, view, traces)
        vaguely = f"{leaf} still has another owner's neighbour entry; {_SEE_THE_LOG}"
        return replace(condition, for_tenant=vaguely)
    where = listed(sorted(allocator.references.switches_of(other), key=natural))
    why = f"{names}: still in the rules of"
    return Waiting(Reason.HANDOVER, f"{why} {other} on {where}", f"{why} another owner")


def _leaf_obstacle(
    context: SwitchContext, owner: str, own: Reach, peers: Reach, released: bool
) -> Condition | None:
    view, leaf = context.view, context.switch
    senders = [PortId(leaf, name) for names in own.sources.get(leaf, {}).values() for name in names]
    unmoved = vrfs.of_ports(context, owner, senders, is_running=released)
    wanted = context.allocator.numbering.wanted(senders, owner)
    is_addressed = all(map(view.addresses.confirms, wanted))
    if (
        is_addressed
        and not unmoved
        and (released or (view.token is not None and not view.read_error))
        and (leaf not in own.sources or is_enforcing(context, is_running=released))
        and view.isolation.serves(owner, own, peers, is_running=released)
    ):
        return None
    obstacle = why_unwritten(context)
    if not obstacle and (found := next(isolation_obstacles(context, owner), None)):
        obstacle = replace(found, for_tenant=SEE_THE_SWITCH)
    is_denied = view.addresses.configured and not view.addresses.reported
    if not obstacle and not is_addressed and is_denied:
        obstacle = _DENIED
    what = "rules" if is_addressed else "rules and addresses"
    return _on(
        leaf, obstacle or unmoved or Waiting(Reason.PROGRAMMING, f"its {what} are not yet Active")
    )


def _on(leaf: str, obstacle: Condition) -> Condition:
    is_unread = obstacle.reason == Reason.SWITCH_UNREAD
    told = replace(obstacle, for_tenant=f"it cannot be read; {SEE_THE_SWITCH}")
    return (told if is_unread else obstacle).reworded(f"{leaf}: ")

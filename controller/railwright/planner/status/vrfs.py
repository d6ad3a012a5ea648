"""Explains what keeps a job's ports, or a switch's, from the VRFs that they should be in."""

from collections.abc import Container, Iterable, Iterator

from railwright.api.reasons import Reason
from railwright.common.text import counted, listed
from railwright.configdb.config import Key, missing, natural
from railwright.isolation.prefixes import declared_addressing
from railwright.isolation.vrf.interfaces import HostInterface, Progress, lacks_vrf, tenant_entries
from railwright.planner.context import SwitchContext, SwitchContexts
from railwright.planner.model import Condition, Refused, Waiting
from railwright.planner.ports.allocator import PortAllocator
from railwright.planner.rollout import clearance
from railwright.planner.stages import VRFS
from railwright.topology.cabling import PortId, in_order
from railwright.topology.claims import Claim

DENIED = Waiting(
    Reason.READ_DENIED,
    "it has not shown its router interfaces, which moving a port between VRFs needs; "
    "if that lasts, let the login read STATE_DB, APPL_DB, COUNTERS_DB and ASIC_DB",
)


def vrfs_of(claim: Claim, allocator: PortAllocator) -> set[str]:
    """Returns the VRFs that a claim's ports are to be in, with "" for none."""
    found = map(allocator.numbering.of.get, claim.ports)
    return {addressing.vrf if addressing else "" for addressing in found}


def in_anothers_vrf(claim: Claim, allocator: PortAllocator) -> Condition | None:
    """Names the ports that the site has in another tenant's VRF, and that will not leave it."""
    topology, stuck = allocator.topology, []
    for port in claim.ports if allocator.references.vrfs.members else ():
        if allocator.references.vrfs.members[port] - {claim.owner}:
            is_auditing = topology.mode_of(port.switch) != "Enforce"
            is_kept = port in allocator.misplaced and not allocator.movable.get(claim.owner)
            stuck += [(port, is_auditing)] if is_auditing or is_kept else []
    if not stuck:
        return None
    problem = f"{listed(in_order(port for port, _ in stuck), 2)}: in another tenant's VRF"
    how = "set every leaf to Enforce" if min(stuck)[1] else _how_to_move(allocator)
    return Refused(Reason.VRF_MOVE_PAUSED, f"{problem}; correct the Tenants' vrf, or {how}")


def of_claim(claim: Claim, allocator: PortAllocator) -> Iterator[Condition]:
    if not claim.standing and len(vrfs_of(claim, allocator)) > 1:
        kept = listed(in_order(claim.ports & allocator.misplaced), 2)
        problem = f"its ports would be in different VRFs, since running work may be using {kept}"
        yield Refused(Reason.VRF_MOVE_PAUSED, f"{problem}; {_how_to_move(allocator)}")
    kept_ports = () if claim.standing else claim.ports & allocator.misplaced
    if bare := in_order(port for port in kept_ports if _lacks_prefix(allocator, claim.owner, port)):
        problem = (
            f"{listed(bare, 2)} cannot get addresses in its Tenant's prefix under running work"
        )
        yield Refused(Reason.VRF_MOVE_PAUSED, f"{problem}; {_how_to_move(allocator)}")
    for other in sorted(allocator.references.vrfs.intruders[claim.owner]):
        what = allocator.topology.vrf_of(claim.owner) or "its prefix"
        used = allocator.references.vrfs.leaves[other]
        where = listed(sorted(used or allocator.references.vrfs.last_held[other], key=natural))
        hint = "it is free once those jobs have ended" if used else "reach it, or mark it Fenced"
        vaguely = f"{what} is not yet free; the operator's log has the details"
        yield Waiting(
            Reason.HANDOVER, f"{other} may still be using {what} on {where}; {hint}", vaguely
        )


def _lacks_prefix(allocator: PortAllocator, owner: str, port: PortId) -> bool:
    """A port that stays where it is gains no address, so a new pod would not be reachable."""
    addressing = allocator.numbering.of.get(port)
    wanted = declared_addressing(allocator.topology, owner, port).prefixes
    return not {*wanted} <= {*(addressing.prefixes if addressing else ())}


def _how_to_move(allocator: PortAllocator) -> str:
    if allocator.may_interrupt_jobs():
        return "the approved move waits until the switches have the tenant's VRF"
    how = f"set revocation.approve to {allocator.topology.move_hash}"
    how = how if allocator.needs_records else "give --allow-disruption"
    return f"wait for that to end, or to interrupt it {how}"


def paused_move(context: SwitchContext) -> str:
    """Describes the switch's ports that stay where they are, for the sake of running work."""
    allocator = context.allocator
    ports = (p for p in context.topology.host_ports(context.switch) if p in allocator.misplaced)
    kept = [port for port in ports if not allocator.movable.get(allocator.assigned.owner_of[port])]
    if not kept:
        return ""
    owners = listed(sorted({allocator.assigned.owner_of[port] for port in kept}))
    problem = f"{counted(len(kept), 'port')} of {owners} cannot change VRF under running work"
    return f"{problem}; {_how_to_move(allocator)}"


def of_ports(
    context: SwitchContext, owner: str, ports: Iterable[PortId], *, is_running: bool
) -> Condition | None:
    """Returns why these ports of the switch are not known to be in the right VRF."""
    view, of = context.view, context.allocator.numbering.of
    for port in ports if view.vrfs.history else ():
        addressing, one = of.get(port), view.vrfs.on_port.get(port.name)
        vrf = addressing.vrf if addressing else ""
        if vrf and not view.has(Key("VRF", vrf)):
            return _lacking(context, vrf)
        if not one:
            continue
        is_placed = one.vrf == vrf and one.possible <= {vrf} and port.name not in view.vrfs.exposed
        if is_placed and is_running and one.progress != Progress.WRONG:
            continue
        if one.progress != Progress.DONE or not is_placed or one.own.keys() - one.present.keys():
            return _moving(one, vrf) if view.vrfs.is_readable else DENIED
        if not (addressing and vrf):
            continue
        wanted = tenant_entries(context.topology, view.config, owner, port, addressing)
        if missing(view.config, wanted):
            return next(context.allocator.address_clashes(owner), None) or _moving(one, vrf)
    return None


def _lacking(context: SwitchContext, vrf: str) -> Condition:
    if context.topology.fabric.spec.underlay == "Managed":
        return Waiting(Reason.BASE_ROLLOUT, f"it has no {vrf} yet; see that Switch's status")
    return Refused(Reason.NO_VRF, lacks_vrf(vrf))


def _moving(one: HostInterface, vrf: str) -> Condition:
    if one.vrf is None and one.progress == Progress.PENDING:
        return Waiting(Reason.PROGRAMMING, f"the router interface of {one.name} has yet to go")
    return Waiting(Reason.PROGRAMMING, f"{one.name} is moving to {vrf or 'the default VRF'}")


def of_switch(context: SwitchContext) -> Iterator[Condition]:
    vrfs = context.view.vrfs
    if vrfs.history and not vrfs.is_readable:
        yield DENIED
    if pending := listed((one.name for one in vrfs.pending()), 2):
        yield Waiting(Reason.PROGRAMMING, f"the ASIC has yet to show the move of {pending}")


def of_underlay(
    claim: Claim, allocator: PortAllocator, contexts: SwitchContexts
) -> Iterator[tuple[str, Condition]]:
    """Yields the switches that are about to carry the claim's VRF, and do not yet.

    BGP avoids any other that lacks it, so one switch in trouble holds up only its own jobs, and
    those of a leaf that has no other way out.
    """
    vrf, switches = allocator.topology.vrf_of(claim.owner), allocator.topology.switches
    planes = {switches[leaf].spec.plane for leaf in claim.leaves}
    unfinished = allocator.references.vrfs.unfinished[vrf]
    for name in sorted(unfinished, key=natural):
        context = contexts(name)
        is_coming = context.spec.role != "Leaf" and not context.view.read_error
        is_coming &= VRFS not in context.view.failures and context.spec.plane in planes
        is_coming &= any(feature.name == VRFS for feature in clearance.approved(context))
        if is_coming or name in claim.leaves:
            yield name, Waiting(Reason.BASE_ROLLOUT, f"{name}: {vrf} is being set up")
    if allocator.topology.fabric.spec.underlay != "Managed":
        return
    # Without records, no job need ever have run there, so its VRF may never have been finished.
    for port in () if allocator.needs_records else in_order(claim.ports & allocator.misplaced):
        if (kept := allocator.numbering.of.get(port)) and kept.vrf not in ("", vrf):
            problem = f"{port} stays in {kept.vrf}, which the fabric is not known to carry"
            hint = _how_to_move(allocator)
            yield port.switch, Refused(Reason.VRF_MOVE_PAUSED, f"{problem}; {hint}")
    for leaf in sorted(claim.leaves, key=natural) if vrf else ():
        for name in _ways_out_if_none_carries(allocator, leaf, unfinished):
            yield name, Waiting(Reason.BASE_ROLLOUT, f"{name}: it is not known to carry {vrf}")


def _ways_out_if_none_carries(
    allocator: PortAllocator, leaf: str, unfinished: Container[str]
) -> list[str]:
    found: dict[str, None] = {}
    for port in allocator.topology.switches[leaf].spec.ports:
        if view := allocator.views.get(port.peer.switch or ""):
            if view.was_read and view.switch not in unfinished:
                return []
            found[view.switch] = None
    return [*found]

"""Builds the detailed view of one switch."""

from collections import defaultdict
from collections.abc import Mapping

from railwright.api.switch import Port, Switch
from railwright.configdb.config import natural
from railwright.counters.congestion import Level
from railwright.k8s.store import Stored
from railwright.operator.dashboard import diffs
from railwright.operator.dashboard.conditions import conditions
from railwright.operator.dashboard.models import Counters, HotPort, PortRow, SwitchDetail
from railwright.operator.dashboard.ports import PortHolders
from railwright.operator.dashboard.snapshot import Snapshot
from railwright.operator.dashboard.wiring import Wiring, group_of
from railwright.topology.cabling import PortId

_Tenants = Mapping[str, set[str]]
"""By port."""


async def switch_detail(snapshot: Snapshot, wiring: Wiring, stored: Stored) -> SwitchDetail | None:
    name, switch = stored.ref.name, wiring.topology.switches.get(stored.ref.name)
    if not switch or not isinstance(stored.resource, Switch):
        return None
    spec, status = switch.spec, stored.resource.status
    here = [claimant for claimant in await snapshot.claimants(wiring) if name in claimant.footprint]
    claimed, held = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for claimant in here:
        for port in claimant.footprint[name]:
            claimed[port].add(claimant.tenant)
    for tenant, ports in (await PortHolders(snapshot, wiring.topology).on(name)).items():
        for port in ports:
            held[port].add(tenant)
    counters = _counters(snapshot, name)
    levels = {hot.port: hot.level for hot in counters.worst} if counters else {}
    planner = led.planner if (led := snapshot.leader_of(name)) else None
    context = diffs.context_of(planner, name) if planner else None
    return SwitchDetail(
        live=planner is not None,
        stale=snapshot.stale,
        name=name,
        group=group_of(spec),
        hwsku=spec.hwsku,
        address=spec.management.address,
        phase=status.phase or None,
        version=status.version or None,
        rules=status.rules or None,
        lossless=status.lossless or None,
        conditions=conditions(stored),
        jobs=sorted(c.intent.ref.key for c in here if not c.intent.spec.standing),
        ports=[
            _port(port, wiring.topology.speed(PortId(name, port.name)), held, claimed, levels)
            for port in sorted(spec.ports, key=lambda port: natural(port.name))
        ],
        counters=counters,
        diffs=[*diffs.diffs(planner, context)] if planner and context else None,
        breaches=diffs.breaches(context) if context else [],
    )


def _port(
    port: Port, gbps: int | None, held: _Tenants, claimed: _Tenants, levels: Mapping[str, Level]
) -> PortRow:
    peer, holders = port.peer, held.get(port.name, set())
    return PortRow(
        name=port.name,
        gbps=gbps,
        peer=peer.node or peer.switch or peer.external or "",
        peer_port=peer.nic or peer.port,
        leads_to="Node" if peer.node else "Switch" if peer.switch else "External",
        tenant=" and ".join(sorted(holders)) or None,  # Two only where isolation is broken.
        wanted_by=sorted(claimed.get(port.name, set()) - holders) or None,
        congestion=levels.get(port.name),
    )


def _counters(snapshot: Snapshot, switch: str) -> Counters | None:
    telemetry = snapshot.telemetry(switch)
    if not telemetry:
        return None
    congestion = snapshot.congestion(switch)
    worst = congestion.worst if congestion else ()
    return Counters(
        state=telemetry.state,
        problem=telemetry.problem or None,
        level=congestion.level if congestion else None,
        worst=[HotPort.model_validate(port, from_attributes=True) for port in worst],
    )

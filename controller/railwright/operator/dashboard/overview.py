"""Builds the overview of a fabric, with a row for each switch."""

import asyncio

from railwright.api.base import Ref
from railwright.api.fabric import Fabric
from railwright.api.reasons import Reason
from railwright.counters.congestion import LEVELS, Level
from railwright.k8s.store import Stored
from railwright.operator.dashboard import diffs
from railwright.operator.dashboard.conditions import ready
from railwright.operator.dashboard.models import Bundle, Overview, SwitchRow
from railwright.operator.dashboard.ports import PortHolders
from railwright.operator.dashboard.snapshot import Snapshot
from railwright.operator.dashboard.wiring import Wiring
from railwright.topology.cabling import PortId

_ROWS_PER_TURN = 100
"""After this many, yield the event loop to the Lease and the webhook."""


async def overview(snapshot: Snapshot, stored: Stored, wiring: Wiring | None) -> Overview:
    """`wiring` is None if the Fabric itself is invalid."""
    rows = await _rows(snapshot, wiring) if wiring else []
    fabric = stored.resource
    spec = fabric.spec if isinstance(fabric, Fabric) else None
    unloaded = (s for s in snapshot.objects.values() if s.ref.kind == "Switch" and not s.resource)
    intervals = (monitor.interval for monitor in snapshot.monitors if monitor.switches)
    return Overview(
        live=snapshot.live,
        planes=snapshot.planes,
        stale=snapshot.stale,
        name=stored.ref.name,
        mode=spec.mode if spec else "Unknown",
        suspended=bool(spec and spec.suspend),
        condition=ready(stored),
        nodes=len(wiring.topology.nodes) if wiring else 0,
        groups=wiring.groups if wiring else [],
        switches=rows,
        unloaded={switch.ref.name: ready(switch) for switch in unloaded},
        bundles=wiring.bundles if wiring else [],
        links=_links(snapshot, wiring) if wiring else None,
        sample_seconds=max(intervals, default=None),
    )


async def _rows(snapshot: Snapshot, wiring: Wiring) -> list[SwitchRow]:
    holders = PortHolders(snapshot, wiring.topology)
    rows = []
    for name, number in wiring.index.items():
        if number % _ROWS_PER_TURN == 0:
            await asyncio.sleep(0)
        tenants = {tenant: len(ports) for tenant, ports in sorted((await holders.on(name)).items())}
        rows.append(_row(snapshot, wiring, name, tenants or None))
    return rows


def _row(
    snapshot: Snapshot, wiring: Wiring, name: str, tenants: dict[str, int] | None
) -> SwitchRow:
    stored = snapshot.objects.get(Ref("Switch", name))
    condition = ready(stored) if stored else None
    context = diffs.context_of(led.planner, name) if (led := snapshot.leader_of(name)) else None
    congestion = snapshot.congestion(name)
    is_broken = condition is not None and condition.reason == Reason.ISOLATION_BROKEN
    return SwitchRow(
        name=name,
        group=wiring.group_of[name],
        state=condition.state if condition else "Reconciling",
        reason=condition.reason if condition else Reason.DELETED,
        host_ports=wiring.host_ports[name] or None,
        tenants=tenants,
        congestion=congestion.level if congestion else None,
        pending=(context and diffs.pending(context)) or None,
        drifted=is_broken or (context and diffs.has_drifted(context)) or None,
    )


def _links(snapshot: Snapshot, wiring: Wiring) -> list[Bundle] | None:
    if wiring.links is None:
        return None
    levels: dict[tuple[int, ...], Level] = {}
    for name, number in wiring.index.items():
        congestion = snapshot.congestion(name)
        for hot in congestion.worst if congestion else ():
            port = wiring.topology.ports.get(PortId(name, hot.port))
            if port and (far := wiring.index.get(port.peer.switch or "")) is not None:
                ends = min(number, far), max(number, far)
                levels[ends] = max(hot.level, levels.get(ends, hot.level), key=LEVELS.index)
    return [link.model_copy(update={"congestion": levels.get(link.ends)}) for link in wiring.links]

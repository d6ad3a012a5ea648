"""Builds the job views. Tenants see these, so only `with_obstacles` names another's job."""

import asyncio

from railwright.api.intent import FabricIntent
from railwright.counters.totals import combined
from railwright.k8s.store import INTENT, Stored
from railwright.operator.dashboard.conditions import condition_groups, conditions, ready
from railwright.operator.dashboard.models import JobDetail, JobRow, Jobs, Traffic
from railwright.operator.dashboard.snapshot import Snapshot
from railwright.operator.dashboard.wiring import Wiring
from railwright.planner.model import Ready
from railwright.topology.port_holders import in_the_way

MOST_NODES = 512
"""The most nodes that a job's details name."""
_ROWS_PER_TURN = 100


def _intent(stored: Stored) -> FabricIntent | None:
    return stored.resource if isinstance(stored.resource, FabricIntent) else None


def _is_job(stored: Stored) -> bool:
    intent = _intent(stored)
    return stored.ref.kind == INTENT.kind and not (intent and intent.spec.standing)


async def jobs(snapshot: Snapshot, everything: list[Stored], namespace: str | None) -> Jobs:
    rows = []
    for ref, stored in snapshot.objects.items():
        if _is_job(stored) and namespace in (None, ref.namespace):
            rows.append(_row(snapshot, stored))
            if len(rows) % _ROWS_PER_TURN == 0:
                await asyncio.sleep(0)
    rows.sort(key=lambda row: (row.namespace, row.name))

    def has_row(stored: Stored) -> bool:
        if stored.ref not in snapshot.objects:
            return stored is snapshot.fabric
        return _is_job(stored) or (stored.ref.kind == "Switch" and snapshot.fabric is not None)

    visible = (stored for stored in everything if namespace in (None, stored.ref.namespace))
    elsewhere = await asyncio.to_thread(condition_groups, visible, has_row)
    return Jobs(
        live=snapshot.live,
        planes=snapshot.planes,
        stale=snapshot.stale,
        jobs=rows,
        elsewhere=elsewhere,
    )


def _row(snapshot: Snapshot, stored: Stored) -> JobRow:
    ref, intent, condition = stored.ref, _intent(stored), ready(stored)
    workload = intent.spec.workload if intent else None
    prediction = intent.status.prediction if intent else None
    return JobRow(
        namespace=ref.namespace or "",
        name=ref.name,
        title=workload.name if workload else ref.name,
        kind=workload.kind if workload else ref.kind,
        tenant=snapshot.tenant_of(ref.namespace),
        nodes=len(intent.spec.members) if intent else 0,
        created=stored.metadata.creation_timestamp,
        state=condition.state,
        reason=condition.reason,
        gate_seconds=intent.status.gate_seconds if intent else None,
        share=(prediction and prediction.share) or None,
        bus_bandwidth=(prediction and prediction.bus_bandwidth) or None,
    )


async def job_detail(snapshot: Snapshot, wiring: Wiring | None, stored: Stored) -> JobDetail:
    intent = _intent(stored)
    status = intent.status if intent else None
    footprint = await asyncio.to_thread(wiring.footprint, intent) if wiring and intent else {}
    return JobDetail(
        live=snapshot.live,
        planes=snapshot.planes,
        stale=snapshot.stale,
        job=_row(snapshot, stored),
        conditions=conditions(stored),
        profile=(status and status.profile) or None,
        load_balancing=(status and status.load_balancing) or None,
        prediction=status.prediction if status and status.prediction.share else None,
        leaves={leaf: len(ports) for leaf, ports in footprint.items()},
        node_names=[member.node for member in intent.spec.members[:MOST_NODES]] if intent else [],
        traffic=_traffic(snapshot, stored.ref.key, status.ports if status else 0),
    )


async def with_obstacles(
    detail: JobDetail, snapshot: Snapshot, wiring: Wiring, key: str
) -> JobDetail:
    topology = wiring.topology
    rivals = await asyncio.to_thread(lambda: in_the_way(snapshot.wants(topology), topology))
    planners = (led.planner for led in snapshot.led if key in led.planner.allocator.claims)
    conditions = (planner.claim_status(key) for planner in planners)
    redacted = (c.message for c in conditions if c.for_tenant and not isinstance(c, Ready))
    obstacle = next(redacted, None)
    return detail.model_copy(update={"in_the_way": rivals.get(key), "obstacle": obstacle})


def _traffic(snapshot: Snapshot, key: str, ports: int) -> Traffic | None:
    parts = [*filter(None, (led.monitor.totals(key) for led in snapshot.led))]
    totals = combined(parts, ports if snapshot.planes else 0)
    if not totals or not totals.coverage:
        return None
    counts = totals.counts
    return Traffic(
        seconds=totals.seconds,
        coverage=totals.coverage,
        sent_bytes=counts.received_bytes,  # What the switch received, the host sent.
        pauses=counts.pauses_received + counts.pauses_sent,
        marked_packets=counts.marked_packets,
        lossless_drops=counts.lossless_drops,
        storms=counts.storms,
    )

"""`isolation close` in a cluster: an operator puts the drops back, this process if need be."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from railwright.api.fabric import OPEN_LABEL
from railwright.api.reasons import Reason
from railwright.cli.shared.opening import leaves_of, mark_leaves, set_label
from railwright.cli.shared.start_gate import restore_webhook
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.executor.events import Event, Sending, Sent
from railwright.executor.fabric_reads import connections_to
from railwright.executor.fan_out import map_bounded
from railwright.executor.planning import Problem
from railwright.executor.reading import read_switch
from railwright.k8s.client import KubeClient
from railwright.k8s.secrets import SecretStateStore
from railwright.k8s.store import API_KINDS
from railwright.k8s.transport import KubeError
from railwright.operator.controller import Settings
from railwright.operator.manager import Operator
from railwright.operator.summary import ready_of
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal
from railwright.planner.status import health
from railwright.topology.identity import check_identity
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology

POLL_SECONDS = 1.0


async def close_fabric(
    client: KubeClient, topology: Topology, inputs: Inputs, transcript: Transcript, seconds: float
) -> None:
    fabric = topology.fabric
    state_store = SecretStateStore(client, fabric.status.operator_namespace)
    leaves = await mark_leaves(
        topology, leaves_of(topology), inputs, state_store, transcript, opening=False
    )
    if leaves_of(topology) and not leaves:
        # If they are marked, taking the label off would hold every new pod and isolate no one.
        if OPEN_LABEL in fabric.metadata.labels:
            command = f"kubectl label rwfabric {fabric.name} {OPEN_LABEL}-"
            message = f"no leaf was unmarked; if none was ever opened, run `{command}`"
            transcript.problems.append(
                Problem(f"Fabric {fabric.name}", Reason.STILL_LABELLED, message)
            )
        return
    if step := await set_label(client, fabric.name, present=False):
        transcript.on_step(step)
    if any(topology.mode_of(leaf) != "Observe" for leaf in leaves_of(topology)):
        await transcript.attempt(
            "The webhook", Reason.NOT_RESTORED, restore_webhook(client, fabric.name)
        )
    guard = _Guard(topology, inputs, leaves)
    await guard.read()
    for name in sorted(guard.unguarded):
        if why := _why_unwritten(topology, name):
            guard.unguarded.remove(name)
            told = transcript.notes if topology.mode_of(name) == "Observe" else transcript.problems
            told.append(Problem(f"Switch {name}", Reason.NOT_ENFORCING, why))
    if guard.unguarded:
        transcript.on_step("Waiting for the leaves to enforce, and standing by as their operator.")
        await _stand_by(client, guard, transcript, seconds)
    for name in sorted(guard.unguarded):
        why = guard.errors.get(name) or await _what_blocks(client, name)
        message = f"its drops are not back after {seconds:g} s: {why}"
        transcript.problems.append(Problem(f"Switch {name}", Reason.NOT_ENFORCING, message))


def _why_unwritten(topology: Topology, leaf: str) -> str:
    if topology.mode_of(leaf) == "Observe":
        return "its mode is Observe, so it gets no drops"
    if topology.fabric.spec.suspend:
        return "the Fabric is suspended; set spec.suspend to false, and close again"
    if topology.switches[leaf].spec.state == "Maintenance":
        return "it gets no drops in Maintenance; set it to Active, and close again"
    return ""


async def _what_blocks(client: KubeClient, switch: str) -> str:
    try:
        verdict = ready_of(await client.get(API_KINDS["Switch"], switch))
    except KubeError as error:
        return str(error)
    return f"the last operator to report says {verdict.reason}: {verdict.message}"


class _Guard:
    """Asks the leaves themselves, since a dead operator's statuses still say all is well."""

    def __init__(self, topology: Topology, inputs: Inputs, leaves: Collection[str]) -> None:
        self.topology = topology
        self.unguarded = set(leaves)
        self.errors: dict[str, str] = {}
        self._connections = connections_to(topology, inputs)
        self._planner = Planner(topology, goal=Goal(opening=False))

    async def read(self) -> None:
        await map_bounded(self._read, self.unguarded)

    async def _read(self, leaf: str) -> None:
        management = self.topology.switches[leaf].spec.management
        try:
            async with self._connections.briefly(leaf, management) as client:
                seen = await read_switch(client, ask_facts=False)
            check_identity(self.topology, leaf, seen.config)
        except UserError as error:
            self.errors[leaf] = str(error)
            return
        self.errors.pop(leaf, None)
        self._planner.observe(leaf, seen)
        if health.is_enforcing(self._planner.context(leaf)):
            self.unguarded.remove(leaf)


async def _stand_by(
    client: KubeClient, guard: _Guard, transcript: Transcript, seconds: float
) -> None:
    """The Lease decides who writes: an operator that is alive, and otherwise this one."""
    fabric, sending, has_sent = guard.topology.fabric, set[str](), asyncio.Event()

    def on_event(event: Event) -> None:
        if isinstance(event, Sending):
            sending.add(event.change.switch)
        elif isinstance(event, Sent):
            sending.discard(event.change.switch)
            has_sent.set()
        transcript.on_event(event)

    settings = Settings(fabric.status.operator_namespace, fabrics=[fabric.name], on_event=on_event)
    async with asyncio.TaskGroup() as group:
        standby = group.create_task(Operator(client, settings).run())
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                # A quiet spell lets it record its last Sets, and hand the Lease on cleanly.
                while guard.unguarded or sending or has_sent.is_set():
                    has_sent.clear()
                    await asyncio.sleep(POLL_SECONDS)
                    await guard.read()
        standby.cancel()

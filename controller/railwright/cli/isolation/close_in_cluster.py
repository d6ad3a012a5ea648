"""`isolation close` in a cluster: the operator restores the deny rules, or this process does."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from railwright.api.fabric import OPEN_LABEL
from railwright.api.reasons import Reason
from railwright.cli.shared.opening import leaves_of, mark_leaves, set_label
from railwright.cli.shared.start_gate import enable_webhook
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
    fabric, every_leaf = topology.fabric, leaves_of(topology)
    state_store = SecretStateStore(client, fabric.status.operator_namespace)
    leaves = await mark_leaves(topology, every_leaf, inputs, state_store, transcript, opening=False)
    if every_leaf and not leaves:
        # While leaves are marked open, removing the label would hold pods and isolate nothing.
        if OPEN_LABEL in fabric.metadata.labels:
            command = f"kubectl label rwfabric {fabric.name} {OPEN_LABEL}-"
            message = f"no leaf was unmarked; if none was ever opened, run `{command}`"
            problem = Problem(f"Fabric {fabric.name}", Reason.STILL_LABELLED, message)
            transcript.problems.append(problem)
        return
    if step := await set_label(client, fabric.name, present=False):
        transcript.on_step(step)
    if any(topology.mode_of(leaf) != "Observe" for leaf in every_leaf):
        enabling = enable_webhook(client, fabric.name)
        await transcript.attempt("The webhook", Reason.NOT_RESTORED, enabling)
    enforcement = _Enforcement(topology, inputs, leaves)
    await enforcement.read()
    for name in sorted(enforcement.pending):
        if why := _why_unwritten(topology, name):
            enforcement.pending.remove(name)
            is_observed = topology.mode_of(name) == "Observe"
            outcomes = transcript.notes if is_observed else transcript.problems
            outcomes.append(Problem(f"Switch {name}", Reason.NOT_ENFORCING, why))
    if enforcement.pending:
        transcript.on_step(
            "Waiting for the leaves to enforce, and acting as their operator if none runs."
        )
        await _run_standby(client, enforcement, transcript, seconds)
    for name in sorted(enforcement.pending):
        why = enforcement.errors.get(name) or await _what_blocks(client, name)
        message = f"its deny rules are not restored after {seconds:g} s: {why}"
        transcript.problems.append(Problem(f"Switch {name}", Reason.NOT_ENFORCING, message))


def _why_unwritten(topology: Topology, leaf: str) -> str:
    if topology.mode_of(leaf) == "Observe":
        return "its mode is Observe, so it gets no deny rules"
    if topology.fabric.spec.suspend:
        return "the Fabric is suspended; set spec.suspend to false, and close again"
    if topology.switches[leaf].spec.state == "Maintenance":
        return "it gets no deny rules in Maintenance; set it to Active, and close again"
    return ""


async def _what_blocks(client: KubeClient, switch: str) -> str:
    try:
        condition = ready_of(await client.get(API_KINDS["Switch"], switch))
    except KubeError as error:
        return str(error)
    return f"the last operator to report says {condition.reason}: {condition.message}"


class _Enforcement:
    """Finds the leaves that do not enforce by reading them, since their statuses may be stale."""

    def __init__(self, topology: Topology, inputs: Inputs, leaves: Collection[str]) -> None:
        self.topology = topology
        self.pending = set(leaves)
        self.errors: dict[str, str] = {}
        self._connections = connections_to(topology, inputs)
        self._planner = Planner(topology, goal=Goal(opening=False))

    async def read(self) -> None:
        await map_bounded(self._read, self.pending)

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
            self.pending.remove(leaf)


async def _run_standby(
    client: KubeClient, enforcement: _Enforcement, transcript: Transcript, seconds: float
) -> None:
    """Runs a standby operator until the leaves enforce. It writes only if it gets the Lease."""
    fabric, sending, has_sent = enforcement.topology.fabric, set[str](), asyncio.Event()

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
                # Wait for a poll with no Set, so that it can record its Sets and release the Lease.
                while enforcement.pending or sending or has_sent.is_set():
                    has_sent.clear()
                    await asyncio.sleep(POLL_SECONDS)
                    await enforcement.read()
        standby.cancel()

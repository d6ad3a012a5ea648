"""Plans how `uninstall` restores the switches, and stops the operator before it does."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from railwright.api.reasons import Reason
from railwright.api.switch import Switch
from railwright.cli.shared import opening, unmanaging
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.configdb.interfaces import interface_key
from railwright.executor import planning
from railwright.executor.fabric_reads import read_switches
from railwright.executor.ledger import Ledgers, encode_ledger
from railwright.executor.planning import FabricPlan, Problem
from railwright.executor.state_folder import StateFolder
from railwright.executor.state_store import Document, StateStore
from railwright.k8s.client import KubeClient
from railwright.k8s.from_cluster import load_cluster, state_store_of
from railwright.k8s.kinds import SECRET, Json
from railwright.k8s.secrets import SWITCH_ANNOTATION
from railwright.operator.summary import read_leases, ready_of
from railwright.planner.model import SavedState
from railwright.planner.static.compiled import Goal
from railwright.planner.status.health import ISOLATION_OPEN
from railwright.topology.inputs import Inputs, despite_errors
from railwright.topology.topology import Topology

POLL_SECONDS = 0.2
STOP_SECONDS = 60.0


@dataclass(frozen=True)
class UninstallPlan:
    inputs: Inputs
    plans: list[FabricPlan]
    left_alone: list[Problem]
    """Switches that were written to but cannot be restored. Their ledgers are kept."""


async def ledger_namespaces(client: KubeClient) -> dict[str, str]:
    """Returns the namespace of each switch's ledger."""
    ledgers = await client.list(SECRET, fields="type=railwright.dev/ledger")
    names = (secret["metadata"] for secret in ledgers)
    return {_switch_of(metadata): metadata["namespace"] for metadata in names}


def _switch_of(metadata: Json) -> str:
    named = metadata.get("annotations", {}).get(SWITCH_ANNOTATION)
    return str(named or metadata["name"].removeprefix("railwright-ledger-"))


async def plan_uninstall(
    client: KubeClient, state: StateFolder, *, keep_base: bool
) -> UninstallPlan:
    """Reads and plans. Raises if invalid or missing resources would leave a switch unrestored."""
    loaded = await load_cluster(client)
    inputs = despite_errors(loaded)
    errors = (e for e in loaded.errors if e.ref and e.ref.kind in ("Fabric", "Switch"))
    written = set(await ledger_namespaces(client))
    refusals = [*map(str, errors)] or [
        f"Switch {s.name} cannot be restored without Fabric {s.spec.fabric}; apply that again"
        for s in inputs.resources.all(Switch)
        if s.name in written and s.spec.fabric not in inputs.topologies
    ]
    if refusals:
        raise UserError("\n".join([*refusals, "Nothing was written."]))
    plans = []
    for topology in inputs.topologies.values():
        state_store = state_store_of(client, topology.fabric, state)
        plans += await _plan(topology, inputs, state, state_store, keep_base=keep_base)
    left = written.difference(*(plan.goal.to_unmanage for plan in plans))
    why = "it is Planned, Fenced or has no Switch, so it keeps any rules, and its ledger stays"
    left_alone = [Problem(f"Switch {name}", Reason.LEFT_ALONE, why) for name in sorted(left)]
    return UninstallPlan(inputs, plans, left_alone)


async def _plan(
    topology: Topology,
    inputs: Inputs,
    state: StateFolder,
    state_store: StateStore,
    *,
    keep_base: bool,
) -> list[FabricPlan]:
    never_written = [
        name
        for name in topology.forwarding_switches
        if topology.mode_of(name) == "Observe" and await state_store.read(name, "ledger") is None
    ]
    found = await read_switches(topology, inputs, optional=never_written)
    if not (names := set(found)):
        return []
    unmanaging.chosen(inputs, names)
    claims, goal = inputs.claims[topology.fabric.name], Goal(to_unmanage=names)
    state_store = _WithoutOriginals(state_store) if keep_base else state_store
    writable = unmanaging.writable(topology)
    # An interrupted run may have deleted the ledgers already.
    plan = planning.plan_fabric(
        writable, claims, found, state, state_store, goal, may_be_swept=True
    )
    return [await plan]


def jobs_in_the_way(plans: list[FabricPlan]) -> Iterator[str]:
    for plan in plans:
        jobs = sorted(key for key in plan.dry_run.interrupted_jobs if not plan.claims[key].standing)
        if jobs and not plan.topology.fabric.spec.rollout.interrupt_jobs:
            # A tenant's addresses and VRF go with its rules, even with --keep-base.
            way_out = "" if plan.topology.prefixes or plan.topology.vrfs else "give --keep-base, "
            hint = f"{way_out}wait for them to end, or set spec.rollout.interruptJobs"
            yield f"Restoring the switches would cut {listed(jobs)}; {hint}"


async def stop_operator(client: KubeClient, found: UninstallPlan, transcript: Transcript) -> None:
    for name in found.inputs.topologies:
        if step := await opening.set_label(client, name, present=True):
            transcript.on_step(step)
    await asyncio.gather(*(_operator_stopped(client, name) for name in found.inputs.topologies))


async def open_fabrics(client: KubeClient, found: UninstallPlan, transcript: Transcript) -> bool:
    """Opens each fabric as `isolation open` does, so `isolation close` can still undo it.

    Returns False if nothing was opened. The operator then manages the fabrics again.
    """
    topologies, opened = found.inputs.topologies, []
    for plan in found.plans:
        restored = plan.goal.to_unmanage
        leaves = [name for name in opening.leaves_of(plan.topology) if name in restored]
        opened.append(
            await opening.open_fabric(
                client, plan.topology, leaves, found.inputs, plan.state_store, transcript
            )
        )
    if not opened or any(opened) or any(topology.is_open for topology in topologies.values()):
        return True
    for name in topologies:
        await opening.take_label_off(client, name, transcript)
    return False


async def _operator_stopped(client: KubeClient, name: str) -> None:
    """Waits until the operator sees the label, or it would reconfigure each restored switch."""
    now = asyncio.get_running_loop().time
    last, renewed_at, deadline = None, now(), now() + STOP_SECONDS
    while True:
        fabric = await client.get(opening.FABRIC, name)
        leases = await read_leases(client, fabric)
        if not leases or ready_of(fabric).reason == ISOLATION_OPEN.reason:
            return
        if leases != last:
            last, renewed_at = leases, now()
        elif now() - renewed_at > max(x.get("leaseDurationSeconds", 0) for x in leases.values()):
            return
        if now() > deadline:
            holder = next(iter(leases.values()))["holderIdentity"]
            problem = f"{holder} leads Fabric {name}, and has not stopped writing"
            raise UserError(f"{problem}; scale the operator to 0, and run this again")
        await asyncio.sleep(POLL_SECONDS)


class _WithoutOriginals:
    """Shows a ledger of only the ports' VRFs, so that the static configuration stays.

    The real ledger is not changed.
    """

    def __init__(self, state_store: StateStore) -> None:
        self._state_store = state_store

    def place(self, switch: str, document: Document) -> str:
        return self._state_store.place(switch, document)

    async def read(self, switch: str, document: Document) -> bytes | None:
        if document != "ledger":
            return await self._state_store.read(switch, document)
        originals, saved = await Ledgers(self._state_store).read(switch)
        moved = map(interface_key, saved.vrfs.interfaces)
        found = {key: was for key in moved if (was := originals.get(key)) is not None}
        return encode_ledger(found, SavedState(vrfs=saved.vrfs))

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        if document != "ledger":
            await self._state_store.write(switch, document, content)

"""`uninstall`, as far as the switches: what it would do, and stopping the operator first."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from railwright.api.faults import UserError, listed
from railwright.api.switch import Switch
from railwright.app import opening, planning, unmanaging
from railwright.app.account import Account
from railwright.app.from_cluster import load_cluster, shelf_of
from railwright.app.inputs import Inputs, despite_faults
from railwright.app.live import read_switches
from railwright.app.planning import FabricPlan, Problem
from railwright.app.state import StateFolder
from railwright.app.summary import read_lease, ready_of
from railwright.fabric.topology import Topology
from railwright.kube.client import SECRET, Json, KubeClient
from railwright.kube.secrets import SWITCH_ANNOTATION
from railwright.plan.compiled import Goal
from railwright.plan.health import ISOLATION_OPEN
from railwright.rollout.shelf import Document, Shelf, encoded

POLL_SECONDS = 0.2
STOP_SECONDS = 60.0


@dataclass(frozen=True)
class Survey:
    inputs: Inputs
    plans: list[FabricPlan]
    left_alone: list[Problem]
    """Switches that were written to and cannot be handed back. Their ledgers stay."""


async def ledger_namespaces(client: KubeClient) -> dict[str, str]:
    """By switch."""
    ledgers = await client.list(SECRET, fields="type=railwright.dev/ledger")
    names = (secret["metadata"] for secret in ledgers)
    return {_switch_of(metadata): metadata["namespace"] for metadata in names}


def _switch_of(ledger: Json) -> str:
    named = ledger.get("annotations", {}).get(SWITCH_ANNOTATION)
    return str(named or ledger["name"].removeprefix("railwright-ledger-"))


async def survey(client: KubeClient, state: StateFolder, *, keep_base: bool) -> Survey:
    """Reads and plans. Raises if a switch that could be handed back would be left behind."""
    loaded = await load_cluster(client)
    inputs = despite_faults(loaded)
    faults = (f for f in loaded.faults if f.ref and f.ref.kind in ("Fabric", "Switch"))
    written = set(await ledger_namespaces(client))
    refusals = [*map(str, faults)] or [
        f"Switch {s.name} cannot be handed back without Fabric {s.spec.fabric}; apply that again"
        for s in inputs.resources.all(Switch)
        if s.name in written and s.spec.fabric not in inputs.topologies
    ]
    if refusals:
        raise UserError("\n".join([*refusals, "Nothing was written."]))
    plans = []
    for topology in inputs.topologies.values():
        shelf = shelf_of(client, topology.fabric, state)
        plans += await _plan(topology, inputs, state, shelf, keep_base=keep_base)
    left = written.difference(*(plan.goal.hand_back for plan in plans))
    why = "it is Planned, Fenced or has no Switch, so it keeps any rules, and its ledger stays"
    return Survey(inputs, plans, [Problem(f"Switch {n}", "LeftAlone", why) for n in sorted(left)])


async def _plan(
    topology: Topology, inputs: Inputs, state: StateFolder, shelf: Shelf, *, keep_base: bool
) -> list[FabricPlan]:
    never_written = [
        name
        for name, _ in topology.targets
        if topology.mode_of(name) == "Observe" and await shelf.read(name, "ledger") is None
    ]
    found = await read_switches(topology, inputs, optional=never_written)
    if not (names := {target.switch for target in found}):
        return []
    unmanaging.chosen(inputs, names)
    claims, goal = inputs.claims[topology.fabric.name], Goal(hand_back=names)
    shelf = _WithoutOriginals(shelf) if keep_base else shelf
    writable = unmanaging.writable(topology)
    # A run that was cut short may have deleted the ledgers already.
    plan = planning.plan_fabric(writable, claims, found, state, shelf, goal, may_be_swept=True)
    return [await plan]


def jobs_in_the_way(plans: list[FabricPlan]) -> Iterator[str]:
    for plan in plans:
        jobs = sorted(
            key for key in plan.rehearsal.interrupted_jobs if not plan.claims[key].standing
        )
        if jobs and not plan.topology.fabric.spec.rollout.interrupt_jobs:
            # A tenant's addresses go with its rules, whatever becomes of the base.
            way_out = "" if plan.topology.prefixes else "give --keep-base, "
            remedy = f"{way_out}wait for them to end, or set spec.rollout.interruptJobs"
            yield f"Handing the switches back would cut {listed(jobs)}; {remedy}"


async def stop_operator(client: KubeClient, found: Survey, account: Account) -> None:
    for name in found.inputs.topologies:
        if step := await opening.set_label(client, name, present=True):
            account.on_step(step)
    await asyncio.gather(*(_operator_stopped(client, name) for name in found.inputs.topologies))


async def open_fabrics(client: KubeClient, found: Survey, account: Account) -> bool:
    """Afterwards each is as `isolation open` leaves it, so `close` still goes back.

    Returns False if it got nowhere, and so has left the fabrics to their operator again.
    """
    topologies, opened = found.inputs.topologies, []
    for plan in found.plans:
        leaves = [name for name in opening.leaves_of(plan.topology) if name in plan.goal.hand_back]
        opened.append(
            await opening.open_fabric(
                client, plan.topology, leaves, found.inputs, plan.shelf, account
            )
        )
    if not opened or any(opened) or any(topology.is_open for topology in topologies.values()):
        return True
    for name in topologies:
        await opening.take_label_off(client, name, account)
    return False


async def _operator_stopped(client: KubeClient, name: str) -> None:
    """One that had yet to see the label would adopt each switch again as it was handed back."""
    now = asyncio.get_running_loop().time
    last, renewed_at, deadline = None, now(), now() + STOP_SECONDS
    while True:
        fabric = await client.get(opening.FABRIC, name)
        lease = await read_lease(client, fabric)
        if not lease or ready_of(fabric).reason == ISOLATION_OPEN.reason:
            return
        if lease != last:
            last, renewed_at = lease, now()
        elif now() - renewed_at > lease.get("leaseDurationSeconds", 0):
            return
        if now() > deadline:
            problem = f"{lease['holderIdentity']} leads Fabric {name}, and has not stopped writing"
            raise UserError(f"{problem}; scale the operator to 0, and run this again")
        await asyncio.sleep(POLL_SECONDS)


class _WithoutOriginals:
    """With nothing to go back to, the base stays. The real ledger is kept for another day."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def place(self, switch: str, document: Document) -> str:
        return self._shelf.place(switch, document)

    async def read(self, switch: str, document: Document) -> bytes | None:
        if document == "ledger":
            return encoded({"originals": {}})
        return await self._shelf.read(switch, document)

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        if document != "ledger":
            await self._shelf.write(switch, document, content)

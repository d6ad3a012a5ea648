"""Opens a fabric's isolation, for `isolation` and `uninstall`.

Once one leaf is open, a step that fails does not stop the others. Every step can be repeated.
"""

import asyncio
import logging
from collections.abc import Callable, Collection
from dataclasses import replace

from railwright.api.fabric import OPEN_LABEL, Fabric
from railwright.api.reasons import Reason
from railwright.cli.shared import unmanaging
from railwright.cli.shared.source import Source
from railwright.cli.shared.start_gate import disable_webhook, release_pods, untaint_dedicated
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.executor import applying, planning
from railwright.executor.events import Event, Sent
from railwright.executor.executor import Executor, token_from_clock
from railwright.executor.fabric_reads import connections_to, require_one_answer
from railwright.executor.ledger import Ledgers
from railwright.executor.planning import Problem
from railwright.executor.state_store import Document, StateStore
from railwright.k8s.client import KubeClient
from railwright.k8s.from_cluster import load_cluster
from railwright.k8s.store import API_KINDS
from railwright.manifests.loading import Loaded
from railwright.planner.planner import Planner
from railwright.planner.static.compiled import Goal
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology

log = logging.getLogger(__name__)

FABRIC = API_KINDS["Fabric"]


async def load(source: Source, client: KubeClient | None) -> Loaded:
    return await load_cluster(client) if client else Loaded(source.files)


def fabric_named(name: str, inputs: Inputs, loaded: Loaded) -> Topology:
    if topology := inputs.topologies.get(name):
        return topology
    known = suggest(name, inputs.topologies, "check the input")
    problem = f"is absent; {known}" if inputs.resources.lacks(Fabric, name) else "cannot be read"
    errors = (str(error) for error in loaded.errors if not error.ref or error.ref.kind == "Fabric")
    raise UserError("\n".join([f"Fabric {name} {problem}", *errors]))


def unreadable_switches(loaded: Loaded) -> list[Problem]:
    """Returns the errors that may have hidden a leaf from the command."""
    return [
        Problem("A Switch may be left out", Reason.INVALID, str(error))
        for error in loaded.errors
        if not error.ref or (error.ref.kind == "Switch" and error.ref in loaded.resources.broken)
    ]


def leaves_of(topology: Topology) -> list[str]:
    switches = topology.switches
    return [name for name in topology.forwarding_switches if switches[name].spec.role == "Leaf"]


def _narrowed_to(topology: Topology, names: Collection[str]) -> Topology:
    """Returns a topology with only these switches to write, whatever its mode or suspension."""
    narrowed = unmanaging.writable(topology)
    narrowed = narrowed.with_spec(narrowed.fabric.spec.model_copy(update={"suspend": False}))
    names = set(names)
    for name in narrowed.switches.keys() - names:
        switch = narrowed.switches[name]
        spec = switch.spec.model_copy(update={"state": "Planned"})
        narrowed.switches[name] = switch.model_copy(update={"spec": spec})
    # The copy has the original's cached list.
    narrowed.forwarding_switches = [name for name in topology.forwarding_switches if name in names]
    return narrowed


async def set_label(client: KubeClient, fabric: str, *, present: bool) -> str:
    found = await client.get(FABRIC, fabric)
    if (OPEN_LABEL in found["metadata"].get("labels", {})) == present:
        return ""
    labels = {OPEN_LABEL: "true" if present else None}
    await client.patch(FABRIC, fabric, {"metadata": {"labels": labels}})
    if present:
        return f"Labelled Fabric {fabric}, so that no operator writes to it."
    return f"Took the label off Fabric {fabric}."


async def require_a_leaf(topology: Topology, inputs: Inputs) -> None:
    """Raises unless a leaf answers. The label releases every held pod, which cannot be undone."""
    try:
        await require_one_answer(_narrowed_to(topology, leaves_of(topology)), inputs)
    except UserError as error:
        raise UserError(f"{error}\nNo leaf can be opened, so nothing was changed.") from error


async def open_fabric(
    client: KubeClient,
    topology: Topology,
    leaves: Collection[str],
    inputs: Inputs,
    state_store: StateStore,
    transcript: Transcript,
) -> bool:
    """Returns False, with the start gate and the label as they were, if no leaf was opened."""
    name, has_begun = topology.fabric.name, asyncio.Event()

    async def open_gate(transcript: Transcript) -> None:
        await transcript.attempt("The webhook", Reason.NOT_WITHDRAWN, disable_webhook(client, name))
        await transcript.attempt("Held pods", Reason.NOT_RELEASED, release_pods(client, name))
        await transcript.attempt("Nodes", Reason.TAINT_LEFT, untaint_dedicated(client, name))

    async def open_gate_early() -> None:
        await has_begun.wait()
        await open_gate(replace(transcript, problems=[]))

    subject = f"Fabric {name}"
    labelling = set_label(client, name, present=True)
    is_ours = await transcript.attempt(subject, Reason.NOT_LABELLED, labelling)
    async with asyncio.TaskGroup() as group:
        early = group.create_task(open_gate_early())
        opened = await mark_leaves(
            topology, leaves, inputs, state_store, transcript, opening=True, on_set=has_begun.set
        )
        if not has_begun.is_set():
            early.cancel()
    if leaves and not opened and not has_begun.is_set():
        if is_ours:
            await take_label_off(client, name, transcript)
        return False
    # Repeat it, since an operator may have held more pods before it saw the label.
    await open_gate(transcript)
    if shut := [leaf for leaf in leaves if leaf not in opened]:
        message = f"new pods are not held, and are cut off on {listed(shut)} if deny rules remain"
        transcript.notes.append(Problem(subject, Reason.PARTLY_OPEN, message))
    return True


async def take_label_off(client: KubeClient, name: str, transcript: Transcript) -> None:
    unlabelling = set_label(client, name, present=False)
    await transcript.attempt(f"Fabric {name}", Reason.STILL_LABELLED, unlabelling)


async def mark_leaves(
    topology: Topology,
    leaves: Collection[str],
    inputs: Inputs,
    state_store: StateStore,
    transcript: Transcript,
    *,
    opening: bool,
    on_set: Callable[[], None] = lambda: None,
) -> set[str]:
    """Marks leaves open and removes their deny rules, or only unmarks them. Returns those done."""

    def on_event(event: Event) -> None:
        if isinstance(event, Sent) and not event.error:
            on_set()
        transcript.on_event(event)

    topology = _narrowed_to(topology, leaves)
    planner = Planner(topology, first_token=token_from_clock(), goal=Goal(opening=opening))
    try:
        connections = connections_to(topology, inputs)
    except UserError as error:
        transcript.problems.append(Problem("Every leaf", Reason.NO_CREDENTIALS, str(error)))
        return set()
    rollout = Executor(
        planner,
        connections,
        _OptionalLedgerStore(state_store),
        on_event,
        inherited=set(topology.forwarding_switches),
        timing=replace(applying.TIMING, first_reads=0),
        by=applying.whoami(),
    )
    try:
        await rollout.converge()
    finally:
        await connections.close()
    problems = planning.problems(planner)
    transcript.problems += problems
    return set(leaves) - {problem.subject.removeprefix("Switch ") for problem in problems}


class _OptionalLedgerStore:
    """Treats an unreadable ledger as absent, since opening changes no original configuration.

    It never creates a ledger: an empty one would tell `unmanage` that nothing was changed.
    """

    def __init__(self, state_store: StateStore) -> None:
        self._state_store = state_store
        self._has_ledger: dict[str, bool] = {}

    def place(self, switch: str, document: Document) -> str:
        return self._state_store.place(switch, document)

    async def read(self, switch: str, document: Document) -> bytes | None:
        if document != "ledger":
            return await self._state_store.read(switch, document)
        try:
            await Ledgers(self._state_store).load(switch)
            content = await self._state_store.read(switch, document)
        except UserError as error:
            log.warning("%s: continuing without its ledger: %s", switch, error)
            content = None
        self._has_ledger[switch] = content is not None
        return content

    async def write(self, switch: str, document: Document, content: bytes | None) -> None:
        if document != "ledger" or self._has_ledger.get(switch):
            await self._state_store.write(switch, document, content)

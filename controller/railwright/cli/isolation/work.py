"""`isolation open`, `isolation close` and `quarantine release`."""

from contextlib import ExitStack, suppress
from dataclasses import replace

from railwright.api.reasons import Reason
from railwright.cli.apply import work
from railwright.cli.isolation import opening
from railwright.cli.isolation.closing import close_fabric
from railwright.cli.shared.reading import observe
from railwright.cli.shared.running import Source, confirm
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.executor import planning
from railwright.executor.applying import check_approval
from railwright.executor.planning import Problem
from railwright.executor.state_folder import StateFolder
from railwright.k8s.client import KubeClient
from railwright.k8s.from_cluster import load_cluster, state_store_of
from railwright.manifests.loading import Loaded
from railwright.operator import quarantine
from railwright.planner.approval import Approval
from railwright.planner.static.compiled import Goal
from railwright.topology.inputs import checked, despite_errors
from railwright.topology.topology import Topology

_ONLY_SWITCHES = (
    "-f opens only the switches; pods stay held until you open it with --from-cluster too"
)


async def open_isolation(request: work.Request, name: str, *, yes: bool) -> bool:
    async with request.source.client() as client:
        loaded = await _load(request.source, client)
        inputs = despite_errors(loaded)
        topology = opening.fabric_named(name, inputs, loaded)
        leaves, state = opening.leaves_of(topology), StateFolder(request.state)
        if client:
            await opening.require_a_leaf(topology, inputs)
        where = f" at {client.server}" if client else ""
        confirm(
            f"This takes the drops off {listed(leaves) or 'no leaf'}: every host of "
            f"Fabric {name}{where} can then reach every other, whatever its tenant.",
            yes=yes,
        )
        transcript = Transcript(opening.unreadable_switches(loaded), as_json=request.as_json)
        state_store = state_store_of(client, topology.fabric, state) if client else state
        outcome = f"Fabric {name} is not wholly open."
        with ExitStack() as stack:
            # Neither an apply that hangs nor a read-only folder may stand in the way.
            if state_store is state:
                with suppress(UserError):
                    stack.enter_context(state.locked())
            if not client:
                await opening.mark_leaves(
                    topology, leaves, inputs, state_store, transcript, opening=True
                )
                transcript.notes.append(
                    Problem(f"Fabric {name}", Reason.GATE_UNTOUCHED, _ONLY_SWITCHES)
                )
            elif not await opening.open_fabric(
                client, topology, leaves, inputs, state_store, transcript
            ):
                outcome = _nothing_opened(topology)
    return transcript.end(
        f"Fabric {name} is open until you run `railwright isolation close {name}`.",
        f"{outcome} Mend the above, and run this again.",
    )


def _nothing_opened(topology: Topology) -> str:
    name = topology.fabric.name
    if topology.is_open:
        return f"No leaf was opened now. Fabric {name} keeps its earlier label until you close it."
    return f"Nothing is open: no leaf of Fabric {name} took the marker."


async def close_isolation(
    request: work.Request, name: str, approval: Approval, seconds: float
) -> bool:
    transcript = Transcript(as_json=request.as_json)
    async with request.source.client() as client:
        loaded = await _load(request.source, client)
        inputs = despite_errors(loaded)
        topology = opening.fabric_named(name, inputs, loaded)
        if client and topology.fabric.status.operator_namespace:
            transcript.problems += opening.unreadable_switches(loaded)
            await close_fabric(client, topology, inputs, transcript, seconds)
        else:
            await _close_by_applying(loaded, name, StateFolder(request.state), approval, transcript)
            if client:
                await opening.take_label_off(client, name, transcript)
    return transcript.end(
        f"Fabric {name} is closed, and its leaves are read back.",
        f"Fabric {name} is not wholly closed. Mend the above, and run this again.",
    )


async def _load(source: Source, client: KubeClient | None) -> Loaded:
    return await load_cluster(client) if client else Loaded(source.files)


async def _close_by_applying(
    loaded: Loaded, name: str, state: StateFolder, approval: Approval, transcript: Transcript
) -> None:
    """The input stands for every running job, so it is held to all that `apply` asks."""
    inputs = checked(loaded)
    topology = inputs.topologies[name]
    topology.is_open = False
    with state.locked():
        unmarked = {
            switch: replace(seen, config=edited(seen.config, {markers.OPEN: None}))
            for switch, seen in (await observe(topology, inputs, None)).items()
        }
        claims = inputs.claims[name]
        plan = await planning.plan_fabric(
            topology, claims, unmarked, state, state, Goal(), resources=inputs.resources
        )
        check_approval([plan], approval)
        leaves = opening.leaves_of(topology)
        await opening.mark_leaves(topology, leaves, inputs, state, transcript, opening=False)
        if not transcript.problems:
            await work.write([plan], inputs, state, approval, transcript)


async def release_quarantine(source: Source, node: str, *, yes: bool, as_json: bool) -> bool:
    transcript = Transcript(as_json=as_json)
    async with source.connect() as client:
        intents = await quarantine.intents_holding(client, node)
        jobs = f"{counted(len(intents), 'job')} ({listed(map(quarantine.key_of, intents))})"
        confirm(
            f"Pods of {jobs} were lost on {node}, and may run on. You vouch that they do not: "
            "the node is off, has been restarted, or you have seen their processes gone. "
            "If one survives, it can reach the next tenant that gets the node's ports.",
            yes=yes,
        )
        for intent in intents:
            subject = f"FabricIntent {quarantine.key_of(intent)}"
            await transcript.attempt(
                subject, Reason.NOT_RELEASED, quarantine.release(client, intent, node)
            )
    return transcript.end(f"The operator now revokes the ports of {node}, and lifts its taint.")

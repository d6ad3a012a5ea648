"""`isolation open`: removes the deny rules, and releases the held pods."""

from contextlib import ExitStack, suppress

from railwright.api.reasons import Reason
from railwright.cli.isolation import OpenCommand
from railwright.cli.shared import opening
from railwright.cli.shared.running import confirm
from railwright.cli.shared.transcript import Transcript
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.executor.planning import Problem
from railwright.executor.state_folder import StateFolder
from railwright.k8s.from_cluster import state_store_of
from railwright.topology.inputs import despite_errors
from railwright.topology.topology import Topology

_ONLY_SWITCHES = (
    "-f opens only the switches; pods stay held until you open it with --from-cluster too"
)


async def run(command: OpenCommand) -> bool:
    name = command.fabric
    async with command.source.client() as client:
        loaded = await opening.load(command.source, client)
        inputs = despite_errors(loaded)
        topology = opening.fabric_named(name, inputs, loaded)
        leaves, state = opening.leaves_of(topology), StateFolder(command.state)
        if client:
            await opening.require_a_leaf(topology, inputs)
        where = f" at {client.server}" if client else ""
        whom = " in its VRF, as no port moves" if topology.vrfs else ", whatever its tenant"
        confirm(
            f"This removes the deny rules from {listed(leaves) or 'no leaf'}: every host of "
            f"Fabric {name}{where} can then reach every other{whom}.",
            yes=command.yes,
        )
        transcript = Transcript(command.as_json, opening.unreadable_switches(loaded))
        state_store = state_store_of(client, topology.fabric, state) if client else state
        outcome = f"Fabric {name} is not wholly open."
        with ExitStack() as stack:
            # Neither an apply that hangs nor a read-only folder may stand in the way.
            if state_store is state:
                with suppress(UserError):
                    stack.enter_context(state.locked())
            if not client:
                await opening.mark_leaves(topology, leaves, inputs, state, transcript, opening=True)
                note = Problem(f"Fabric {name}", Reason.GATE_UNTOUCHED, _ONLY_SWITCHES)
                transcript.notes.append(note)
            elif not await opening.open_fabric(
                client, topology, leaves, inputs, state_store, transcript
            ):
                outcome = _nothing_opened(topology)
    return transcript.end(
        f"Fabric {name} is open until you run `railwright isolation close {name}`.",
        f"{outcome} Fix the above, and run this again.",
    )


def _nothing_opened(topology: Topology) -> str:
    name = topology.fabric.name
    if topology.is_open:
        return f"No leaf was opened now. Fabric {name} keeps its earlier label until you close it."
    return f"Nothing is open: no leaf of Fabric {name} could be marked open."

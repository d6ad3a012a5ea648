"""`isolation close`: restores the deny rules, through an operator or directly."""

from dataclasses import replace

from railwright.cli.isolation import CloseCommand
from railwright.cli.isolation.close_in_cluster import close_fabric
from railwright.cli.shared import opening
from railwright.cli.shared.plans import apply_plans
from railwright.cli.shared.reading import observe
from railwright.cli.shared.transcript import Transcript
from railwright.compiler import markers
from railwright.configdb.config import edited
from railwright.executor import planning
from railwright.executor.applying import check_approval
from railwright.executor.state_folder import StateFolder
from railwright.manifests.loading import Loaded
from railwright.planner.approval import Approval
from railwright.planner.static.compiled import Goal
from railwright.topology.inputs import checked, despite_errors


async def run(command: CloseCommand) -> bool:
    name = command.fabric
    approval = Approval.from_flags(
        prune=command.prune, disruption=command.allow_disruption, take_over=command.take_over
    )
    transcript = Transcript(command.as_json)
    async with command.source.client() as client:
        loaded = await opening.load(command.source, client)
        inputs = despite_errors(loaded)
        topology = opening.fabric_named(name, inputs, loaded)
        if client and topology.fabric.status.operator_namespace:
            transcript.problems += opening.unreadable_switches(loaded)
            await close_fabric(client, topology, inputs, transcript, command.timeout)
        else:
            await _close_by_applying(loaded, name, StateFolder(command.state), approval, transcript)
            if client:
                await opening.take_label_off(client, name, transcript)
    return transcript.end(
        f"Fabric {name} is closed, and its leaves are read back.",
        f"Fabric {name} is not wholly closed. Fix the above, and run this again.",
    )


async def _close_by_applying(
    loaded: Loaded, name: str, state: StateFolder, approval: Approval, transcript: Transcript
) -> None:
    """Closes with no operator. The input must list every running job, as for `apply`."""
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
            await apply_plans([plan], inputs, state, approval, transcript)

"""`apply`: plans the changes, checks that they are approved, and writes them."""

from railwright.cli.apply import ApplyCommand
from railwright.cli.shared.output import warn
from railwright.cli.shared.plans import apply_and_report, plan_fabrics
from railwright.executor.state_folder import StateFolder
from railwright.planner.approval import Approval


async def run(command: ApplyCommand) -> bool:
    approval = Approval.from_flags(
        prune=command.prune,
        disruption=command.allow_disruption,
        take_over=command.take_over,
        repair=command.allow_repair,
    )
    source, state = command.source, StateFolder(command.state)
    undo = command.undo
    inputs = await source.load_fabrics()
    with state.locked():
        async with plan_fabrics(source, inputs, state, yang=command.yang, undo=undo) as plans:
            succeeded = await apply_and_report(plans, inputs, state, approval, command.as_json)
    if succeeded and undo:
        warn("The resources still ask for the change. Revert them, or the next apply repeats it.")
    return succeeded

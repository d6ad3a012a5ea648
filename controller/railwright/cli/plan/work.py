"""`plan`: shows the changes that `apply` would make."""

from railwright.cli.plan import PlanCommand
from railwright.cli.shared.plan_output import show_plans
from railwright.cli.shared.plans import plan_fabrics
from railwright.executor.state_folder import StateFolder


async def run(command: PlanCommand) -> bool:
    source, state = command.source, StateFolder(command.state)
    inputs = await source.load_fabrics()
    async with plan_fabrics(
        source, inputs, state, current=command.current, yang=command.yang, undo=command.undo
    ) as plans:
        return show_plans(plans, as_json=command.as_json, from_cluster=source.is_cluster)

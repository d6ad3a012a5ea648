"""`unmanage`: restores the configuration that switches had before Railwright wrote to them."""

from railwright.cli.shared import unmanaging
from railwright.cli.shared.output import warn
from railwright.cli.shared.plan_output import show_plans
from railwright.cli.shared.plans import apply_and_report, plan_fabrics
from railwright.cli.unmanage import UnmanageCommand
from railwright.common.text import listed
from railwright.executor.state_folder import StateFolder
from railwright.planner.approval import Approval


async def run(command: UnmanageCommand) -> bool:
    source, state = command.source, StateFolder(command.state)
    inputs = await source.load_fabrics()
    switches = unmanaging.chosen(inputs, command.switches or [])
    # The operator does not write to a switch in Observe mode, so --take-over is not needed.
    is_observed = source.is_cluster and all(
        inputs.topologies[fabric].mode_of(name) == "Observe"
        for fabric, names in switches.items()
        for name in names
    )
    approval = Approval.from_flags(
        disruption=command.allow_disruption,
        take_over=command.take_over or is_observed,
        ledgers_lost=command.ledgers_lost,
    )
    with state.locked():
        async with plan_fabrics(source, inputs, state, to_unmanage=switches) as plans:
            if command.dry_run:
                return show_plans(plans, as_json=command.as_json, given=approval)
            succeeded = await apply_and_report(plans, inputs, state, approval, command.as_json)
    for fabric, names in switches.items():
        if succeeded and (leaves := sorted(filter(inputs.topologies[fabric].host_ports, names))):
            warn(f"Hosts on {listed(leaves)} can now reach every host of {fabric}.")
    return succeeded

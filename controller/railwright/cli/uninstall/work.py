"""`uninstall`: stops the operator, restores the switches, and then cleans up the cluster."""

from collections.abc import Collection

from railwright.cli.shared.output import progress, warn
from railwright.cli.shared.plan_output import report, show_plans
from railwright.cli.shared.plans import apply_plans
from railwright.cli.shared.running import confirm
from railwright.cli.shared.transcript import Transcript
from railwright.cli.uninstall import UninstallCommand, cluster, switches
from railwright.cli.uninstall.switches import UninstallPlan
from railwright.common.errors import UserError
from railwright.common.text import counted, listed
from railwright.executor.applying import check_approval
from railwright.executor.state_folder import StateFolder
from railwright.planner.approval import Approval


async def run(command: UninstallCommand) -> bool:
    state = StateFolder(command.state)
    approval = Approval.from_flags(
        disruption=command.allow_disruption, take_over=True, ledgers_lost=command.ledgers_lost
    )
    async with command.source.connect() as client:
        with progress("Reading the cluster and the switches"):
            found = await switches.plan_uninstall(client, state, keep_base=command.keep_base)
        report([], found.left_alone)
        in_the_way = "\n".join(switches.jobs_in_the_way(found.plans))
        if command.dry_run:
            warn("\n".join(filter(None, (_warning(found, client.server), in_the_way))))
            return show_plans(found.plans, as_json=command.as_json, given=approval)
        if in_the_way:
            raise UserError(f"{in_the_way}\nNothing was written.")
        check_approval(found.plans, approval)
        confirm(_warning(found, client.server), yes=command.yes)
        transcript = Transcript(command.as_json, notes=[*found.left_alone])
        with state.locked():
            await switches.stop_operator(client, found, transcript)
            has_begun = True
            try:
                has_begun = await switches.open_fabrics(client, found, transcript)
                if not transcript.problems:
                    await apply_plans(found.plans, found.inputs, state, approval, transcript)
            finally:
                # The operator has stopped, so release the pods even after a failure.
                if has_begun:
                    await cluster.release_all_pods(client, transcript)
            if not transcript.problems:
                await cluster.clean_up(client, found, transcript, keep_base=command.keep_base)
        ledgers = {} if transcript.problems else await switches.ledger_namespaces(client)
    outcome = "Railwright is not wholly uninstalled" if has_begun else "Nothing is open or removed"
    return transcript.end(
        _last_steps(found, set(ledgers.values())), f"{outcome}. Fix the above, and run this again."
    )


def _warning(found: UninstallPlan, server: str) -> str:
    count = counted(sum(len(plan.goal.to_unmanage) for plan in found.plans), "switch")
    resources = counted(len(found.inputs.resources.items), "resource")
    return (
        f"This ends all isolation in the cluster at {server}. It restores {count}, releases "
        f"every pod, removes the finalizers, taints and labels, and deletes {resources}. "
        "Stop any GitOps sync of them first."
    )


def _last_steps(found: UninstallPlan, with_ledgers: Collection[str]) -> str:
    namespaces = (t.fabric.status.operator_namespace for t in found.inputs.topologies.values())
    namespace = next(filter(None, namespaces), "railwright-system")
    kept = f"\nKeep namespace {listed(sorted(with_ledgers))}: it has the ledgers that stay."
    return (
        "What is left is the operator itself, and the CRDs:\n"
        f"  helm uninstall railwright --namespace {namespace}\n"
        "  railwright crds | kubectl delete --ignore-not-found -f -"
    ) + kept * bool(with_ledgers)

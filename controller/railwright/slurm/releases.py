"""Takes a node out of a job's intents once Slurm shows that the job has no process on it.

Slurm runs the epilog before it kills the job's processes, and runs none when a job shrinks. So
no hook's word is taken. A node is freed only when `squeue` and `sinfo` agree.
"""

import logging
from collections.abc import Mapping

from railwright.common.hostlists import compress
from railwright.k8s.kinds import Json
from railwright.slurm import controller
from railwright.slurm.controller import NodeState
from railwright.slurm.intents import Intents, prolog_of
from railwright.slurm.jobs import Job

log = logging.getLogger(__name__)


async def release_nodes(intents: Intents, found: list[Json], jobs: Mapping[int, Job]) -> None:
    """`found` must have been read before `jobs`, or a job that has just begun would seem over."""
    leaving = [(intent, left) for intent in found if (left := _left_by_job(intent, jobs))]
    states = await controller.nodes() if leaving else {}
    busy = frozenset[str]().union(*(job.nodes for job in jobs.values() if leaving))
    for intent, left in leaving:
        is_listed, members = intent["spec"]["slurm"]["job"] in jobs, []
        for member in intent["spec"]["members"]:
            node = member["node"]
            state = states.get(node, NodeState.LOST)
            # If `squeue` does not explain why a node is allocated, it may have left this job out.
            is_in_doubt = state is NodeState.ALLOCATED and not (is_listed or node in busy)
            if node not in left or is_in_doubt or state is NodeState.UNSETTLED:
                members.append(member)
            elif state is NodeState.LOST and not prolog_of(intent):
                members.append({"quarantine": {}} | member)
        await _set_members(intents, intent, members)
    for intent in found:
        if not (intent["spec"]["members"] or "deletionTimestamp" in intent["metadata"]):
            await intents.delete(intent)


def _left_by_job(intent: Json, jobs: Mapping[int, Job]) -> set[str]:
    run, nodes = intent["spec"]["slurm"], {member["node"] for member in intent["spec"]["members"]}
    if not (job := jobs.get(run["job"])) or job.account != run["account"]:
        return nodes
    # A requeue is counted at once, while the last run's processes are still being killed.
    is_same_run = job.restarts == run["restarts"] or job.state == "COMPLETING"
    return nodes - job.nodes if is_same_run else nodes


async def _set_members(intents: Intents, intent: Json, members: list[Json]) -> None:
    spec = intent["spec"]
    if members == spec["members"] or not await intents.patch(intent, {"members": members}):
        return
    if not members:
        await intents.delete(intent)
    subject = f"Job {spec['slurm']['job']} on Fabric {spec['fabric']}"
    if freed := {m["node"] for m in spec["members"]} - {m["node"] for m in members}:
        log.info("%s: released %s", subject, compress(freed))
    if lost := _quarantined(members) - _quarantined(spec["members"]):
        log.warning("%s: quarantined %s, where its tasks may still run", subject, compress(lost))


def _quarantined(members: list[Json]) -> set[str]:
    return {member["node"] for member in members if "quarantine" in member}

"""Reads from a job's intents whether the operator lets it start, and what else it has found."""

from collections.abc import Iterable, Mapping, Set

from railwright.api.port_ranges import numbers_in
from railwright.api.slurm import SlurmStatus
from railwright.common.hostlists import compress
from railwright.k8s.kinds import Json
from railwright.slurm.jobs import Job, Unclaimable, nodes_in

_UNANSWERED = "the operator has not answered"


def verdict_on(intent: Json | None) -> SlurmStatus | None:
    """Returns the operator's answer, if that is for the intent as it is now."""
    status = intent.get("status", {}) if intent else {}
    is_current = intent and status.get("observedGeneration") == intent["metadata"]["generation"]
    return SlurmStatus.model_validate(status["slurm"]) if is_current and "slurm" in status else None


def may_start(intent: Json) -> bool:
    verdict = verdict_on(intent)
    return bool(verdict and verdict.may_start)


def why_held(job: Job, intents: Mapping[str, Json], fabrics: Mapping[str, bool]) -> str:
    """Returns what a job still waits for, if anything. `fabrics` says which make a job wait."""
    if not any(fabrics.values()):
        return ""
    unplaced, silent = set(job.nodes), []
    for fabric, is_awaited in fabrics.items():
        verdict = verdict_on(intents.get(fabric))
        if is_awaited and not (verdict and verdict.may_start):
            return f"Fabric {fabric}: {(verdict and verdict.why_held) or _UNANSWERED}"
        if verdict:
            uncabled, members = {*numbers_in(verdict.uncabled)}, intents[fabric]["spec"]["members"]
            unplaced -= {member["node"] for n, member in enumerate(members) if n not in uncabled}
        else:
            silent.append(fabric)
    if unplaced and not silent:
        problem = f"No Switch is cabled to {compress(unplaced)}"
        raise Unclaimable(f"{problem}; name it as a port's peer, or list it in --off-fabric")
    return f"Fabric {silent[0]}: {_UNANSWERED}" if unplaced else ""


def nccl_of(intents: Mapping[str, Json]) -> list[str]:
    """Each fabric's answer allows for all the job's fabrics, so any will do."""
    verdicts = filter(None, map(verdict_on, intents.values()))
    return next((verdict.nccl for verdict in verdicts if verdict.nccl), [])


def off_fabric_problems(intents: Iterable[Json], off_fabric: Set[str]) -> list[str]:
    """An older intent may have been checked against a list that has since been corrected."""
    verdicts = ((intent["spec"]["fabric"], verdict_on(intent)) for intent in intents)
    answers = {(fabric, verdict.cabled_off_fabric) for fabric, verdict in verdicts if verdict}
    cabled = {(fabric, compress(nodes_in(nodes) & off_fabric)) for fabric, nodes in answers}
    hint = "run `slurm hooks` again with a corrected --off-fabric, and restart the reconciler"
    return [
        f"Fabric {fabric} is cabled to {nodes}, where jobs run with no claim; {hint}"
        for fabric, nodes in sorted(cabled)
        if nodes
    ]

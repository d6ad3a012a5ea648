"""One run of a Slurm job, as a hook's environment or `squeue` describes it."""

from collections.abc import Mapping
from dataclasses import dataclass

from railwright.common.errors import UserError
from railwright.common.hostlists import expand
from railwright.workloads.templates import PROFILE_ANNOTATION, profile_named

# Slurm shows COMPLETING in place of any of these until the job's processes have been killed.
_WITHOUT_PROCESSES = {
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PENDING",
    "PREEMPTED",
    "REQUEUED",
    "REQUEUE_HOLD",
    "SPECIAL_EXIT",
    "TIMEOUT",
}


class Unclaimable(UserError):
    """A job cannot have intents, for a reason that waiting will not end."""


@dataclass(frozen=True)
class Job:
    id: int
    restarts: int
    leader: int
    account: str
    state: str
    nodes: frozenset[str]
    """The nodes on which it may have processes, in lower case."""
    profile: str | None = None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "Job":
        """Reads the job that PrologSlurmctld is run for."""
        comment = environment.get("SLURM_JOB_COMMENT", "").split()
        asked = (
            word.partition("=")[2] for word in comment if word.startswith(f"{PROFILE_ANNOTATION}=")
        )
        return cls(
            id=(job := job_id_in(environment)),
            restarts=_number(environment, "SLURM_JOB_RESTART_COUNT"),
            leader=_number(environment, "SLURM_HET_JOB_ID")
            if "SLURM_HET_JOB_ID" in environment
            else job,
            account=variable(environment, "SLURM_JOB_ACCOUNT").lower(),
            state="CONFIGURING",
            nodes=nodes_in(variable(environment, "SLURM_JOB_NODELIST")),
            profile=next(map(profile_named, asked), None),
        )

    @classmethod
    def from_squeue(cls, fields: list[str]) -> "Job":
        job, restarts, leader, state, nodes, account = fields
        own = frozenset() if state in _WITHOUT_PROCESSES else nodes_in(nodes)
        first = int(leader) if leader.isdecimal() and int(leader) else int(job)
        return cls(int(job), int(restarts), first, account.lower(), state, own)

    @property
    def has_started(self) -> bool:
        return self.state in ("RUNNING", "SUSPENDED", "STOPPED")


def nodes_in(hostlist: str) -> frozenset[str]:
    return frozenset(expand(hostlist.lower()))


def job_id_in(environment: Mapping[str, str]) -> int:
    return _number(environment, "SLURM_JOB_ID")


def variable(environment: Mapping[str, str], name: str) -> str:
    if not (value := environment.get(name)):
        hint = "slurmctld runs this command, through a script that `railwright slurm hooks` writes"
        raise UserError(f"${name} is not set; {hint}")
    return value


def _number(environment: Mapping[str, str], name: str) -> int:
    if not (value := variable(environment, name)).isdecimal():
        raise UserError(f"${name} is {value!r}; it must be a number")
    return int(value)

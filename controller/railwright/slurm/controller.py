"""Asks slurmctld about its settings, jobs and nodes, through Slurm's own commands."""

import asyncio
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

from railwright.common.errors import UserError
from railwright.slurm.jobs import Job, Unclaimable, nodes_in

COMMAND_SECONDS = 60
# These would filter the output, or send the question to another cluster.
_FILTERS = ("SQUEUE_", "SINFO_", "SCONTROL_", "SLURM_CLUSTERS")
_JOB_FIELDS = ("JobID", "RestartCnt", "HetJobID", "State", "NodeList", "Account")


class SlurmError(UserError):
    """A command failed, so nothing is known."""


@dataclass(frozen=True)
class Config:
    cluster: str
    slurm_uid: int
    checks_accounts: bool

    def require_checked_accounts(self) -> None:
        if not self.checks_accounts:
            problem = "Slurm lets any user name any account, and so join any tenant"
            raise Unclaimable(f"{problem}; set AccountingStorageEnforce=associations in slurm.conf")


class NodeState(Enum):
    IDLE = auto()
    """It has no job's process."""
    ALLOCATED = auto()
    UNSETTLED = auto()
    """Processes are being killed, or it has yet to report to a restarted controller."""
    LOST = auto()
    """Slurm has given up on it, and may have left processes there."""


def node_state(state: str, reason: str) -> NodeState:
    """Reads `sinfo`'s StateComplete, such as `idle+drain`, and Reason."""
    flags = set(re.findall(r"[a-z_]+", state.lower()))
    if "powered_down" in flags:
        return NodeState.IDLE
    is_unkillable = "drain" in flags and reason.startswith("Kill task failed")
    if "down" in flags or is_unkillable:
        return NodeState.LOST
    if flags & {"completing", "not_responding"}:
        return NodeState.UNSETTLED
    if flags & {"allocated", "mixed"}:
        return NodeState.ALLOCATED
    return NodeState.IDLE if "idle" in flags else NodeState.UNSETTLED


async def config() -> Config:
    found = dict(re.findall(r"^(\w+) *= (.*)$", await _run("scontrol", "show", "config"), re.M))
    if not (
        (uid := re.search(r"\((\d+)\)", found.get("SlurmUser", ""))) and "ClusterName" in found
    ):
        raise SlurmError("`scontrol show config` shows no SlurmUser or ClusterName")
    if os.geteuid() not in (0, int(uid[1])):
        raise UserError(f"Slurm may hide jobs from this user; run as {found['SlurmUser']} or root")
    enforced = found.get("AccountingStorageEnforce", "").split(",")
    return Config(found["ClusterName"], int(uid[1]), "associations" in enforced)


async def jobs(only: int | None = None) -> dict[int, Job]:
    """Returns the jobs by ID, with those that have ended and that Slurm still remembers."""
    options = ["--states=all", *[f"--jobs={only}"] * bool(only)]
    found = {}
    for fields in await _table("squeue", _JOB_FIELDS, *options):
        try:
            job = Job.from_squeue(fields)
        except (ValueError, UserError):
            raise SlurmError(
                f"Cannot read a line of `squeue`: {'|'.join(fields)[:200]!r}"
            ) from None
        found[job.id] = job
    return found


async def nodes() -> dict[str, NodeState]:
    rows = await _table("sinfo", ("NodeList", "StateComplete", "Reason"))
    # A reason may have further lines.
    states = ((row[0], node_state(*row[1:])) for row in rows if len(row) == 3)
    if not (found := {node: state for names, state in states for node in nodes_in(names)}):
        raise SlurmError("`sinfo` shows no node")
    return found


async def comment_on(job: int, text: str) -> None:
    """Sets what `scontrol show job` shows the job's user as AdminComment."""
    await _run("scontrol", "update", f"JobId={job}", f"AdminComment={text}")


async def _table(program: str, fields: tuple[str, ...], *options: str) -> list[list[str]]:
    """Only the last field may be free text. A width of 0 stops a value from being cut short."""
    layout = ":0|,".join(fields) + ":0"
    text = await _run(program, "--all", "--local", "--noheader", f"--Format={layout}", *options)
    return [line.split("|", len(fields) - 1) for line in text.split("\n") if line]


async def _run(program: str, *arguments: str) -> str:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_FILTERS)}
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            program, *arguments, env=environment, stdout=pipe, stderr=pipe
        )
    except OSError as error:
        raise UserError(f"Cannot run {program}: {error.strerror}; put it on the PATH") from None
    try:
        output, errors = await asyncio.wait_for(process.communicate(), COMMAND_SECONDS)
    except TimeoutError:
        raise SlurmError(f"`{program}` did not answer in {COMMAND_SECONDS} s") from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        why = (errors or output).decode(errors="replace").strip().rpartition("\n")[2]
        raise SlurmError(f"`{program}` exited with {process.returncode}: {why}")
    return output.decode(errors="replace")

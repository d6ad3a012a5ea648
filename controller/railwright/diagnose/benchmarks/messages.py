"""The messages that the tools, NCCL and launchers print when a run fails or is slow."""

import re

from railwright.diagnose.benchmarks.runs import Clue

# NCCL and the launchers report many harmless failures, so no bare "error" or "failed" is here.
FAILURE = re.compile(
    "|".join(
        (
            # nccl-tests
            r"Test (?:NCCL|CUDA|HIP) failure",
            r"Test (?:failure|timeout)\b",
            r"Out of bounds values\s*:\s*(?:[1-9]|\d+\s+FAILED)",
            r"Avg bus bandwidth\s*:.*FAILED",
            r"Invalid number of GPUs",
            r"NCCL WARN .*Got (?:completion|CQE) (?:from peer|with error)",
            # perftest
            r"Completion with error",
            r"Failed status[ -]",
            r"Failed to (?:complete run_iter|exchange|negotiate|sync|modify QP)",
            r"Couldn't (?:connect to|listen to port|create IB resources|post send|allocate MR)",
            r"Unable to (?:Connect the HCA|init the socket|find the Infiniband|perform rdma_)",
            r"Port number \d+ state is Down|Couldn't get context for the device",
            r"Problems with warm up|Error occurred while running infinitely",
            r"Error: (?:BW result|Msg rate) +is below",
            # launchers and shells
            r"(?:mpirun|mpiexec|prterun) (?:noticed that|detected that|has exited due to)",
            r"Primary job +terminated normally|MPI_ABORT was invoked|BAD TERMINATION",
            r"srun: error: .*tasks? [\d,-]+: |\b(?:STEP|JOB) \S+ (?:ON \S+ )?CANCELLED",
            r"ChildFailedError|(?:ssh exited|command terminated) with exit code [1-9]",
            r"exited with code [1-9]|[OP]RTE has lost communication",
            r"Segmentation fault|\(core dumped\)|^(?:Killed|Terminated)$",
        )
    )
)

NCCL_MESSAGE = re.compile(r":\d+:\d+ \[-?\d+\] (?:.*? )??NCCL (?:INFO|WARN|TRACE)")
"""Matches from just after the host's name."""

CLUES: dict[Clue, re.Pattern[str]] = {
    "Sockets": re.compile(r"Using network Socket|via NET/Socket.*"),
    "NoGpuDirect": re.compile(r"\[(?:send|receive)\] via NET/IB\w*/\d+(?:\(\d+\))?(?:/Shared)?$"),
    "LinkEvent": re.compile(r"NET/IB ?:.* async .*(?:port error|port active).*"),
    "Warning": re.compile(r"NCCL WARN.*"),
    "QueuePairs": re.compile(r"NCCL_IB_QPS_PER_CONNECTION set by environment to [1-9]\d{0,2}\b"),
}

_STATUSES = {
    4: "a local protection error, often GPU memory that the NIC may not read",
    5: "flushed after an earlier error",
    9: "the far end refused the request",
    10: "a remote access error, often two ends with different sizes or options",
    11: "the far end could not complete the operation",
    12: "retries ran out, so packets are lost on the way, or the far end has gone",
    13: "the far end was never ready to receive",
}
"""The meanings of `ibv_wc_status`, which both tools print as a number."""
_STATUS = re.compile(r"(?:Failed status|with error|status=)[^\d,]{0,40}(\d+)")


def explained(words: str) -> str:
    status = _STATUS.search(words)
    meaning = status and _STATUSES.get(int(status[1]))
    return f"{words} ({meaning})" if meaning else words

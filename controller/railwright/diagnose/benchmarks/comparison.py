"""Compares an nccl-tests run with a job's prediction, and blames the fabric or the hosts.

A bandwidth alone cannot tell the two apart. A cause is named only on evidence: NCCL's own messages,
the shape of the curve, or a job that uses no shared link.
"""

import math
from dataclasses import replace
from typing import cast, get_args

from railwright.common.grouping import group_by
from railwright.common.text import counted, listed
from railwright.diagnose.benchmarks.collectives import ANY_RANKS, ONE_RANK, ranks_text
from railwright.diagnose.benchmarks.job import BenchmarkedJob
from railwright.diagnose.benchmarks.results import TOLERANCE, Comparison, Figures, not_comparable
from railwright.diagnose.benchmarks.runs import Clue, NcclRun, Row, size_text, unsteadiness
from railwright.predict.collectives import Collective, bus_factor
from railwright.predict.results import Prediction, Trial
from railwright.topology.topology import Topology

_LARGE_SECONDS = 0.002
"""A message counts as large if sending it takes this long, and four times the model's latency."""
_RERUN = "Run it again on all of the job's nodes, with a rank for each GPU."
_RERUN_WITH_MPI = f"{_RERUN} Unless it is built with MPI=1, each process runs a test of its own."
_TRY_PERFTEST = (
    "Run `ib_write_bw --report_gbits --use_cuda=GPU` between two nodes of one leaf, on each NIC: "
    "a slow one there is the host's fault."
)
_HOST_CLUES: dict[Clue, tuple[str, str]] = {
    "Sockets": (
        "NCCL used TCP and not RDMA",
        "Check that the pods have the RDMA devices and libibverbs, and NCCL_IB_HCA.",
    ),
    "NoGpuDirect": (
        "NCCL went through host memory, without GPUDirect RDMA",
        "Check nvidia-peermem or DMA-BUF, NCCL_NET_GDR_LEVEL and `nvidia-smi topo -m`.",
    ),
}


def compare(run: NcclRun, job: BenchmarkedJob) -> Comparison:
    if incomparable := _why_not_comparable(run, job):
        return incomparable
    # Unknown host names may be pod names or aliases, in which case only their count is used.
    nodes, whole = _nodes_named(run, job.topology), job.claim.ports
    job = job.on(nodes, run.ranks[0] // len(nodes)) if nodes else job
    clues = run.clues
    stated = int(clues["QueuePairs"].words.split()[-1]) if "QueuePairs" in clues else None
    trial = Trial(collective=cast(Collective, run.test), queue_pairs=stated, order=nodes)
    prediction = job.predict(trial, advise=True)
    if len(run.hosts) == prediction.nodes and run.ranks[0] > prediction.ranks:
        job = job.with_gpus(run.ranks[0] // prediction.nodes)  # GPUs may share a NIC.
        prediction = job.predict(trial, advise=True)
    if mismatch := _mismatch(run, prediction, job.key):
        return mismatch
    large = [row for row in run.rows if row.size_bytes >= _large_bytes(prediction)]
    if not large:
        largest, enough = max(row.size_bytes for row in run.rows), _large_bytes(prediction)
        return not_comparable(
            f"Its largest message is {size_text(largest)}, where latency counts more than links.",
            f"Run it again with -e {2 ** math.ceil(math.log2(enough / 2**20) + 1):.0f}M.",
        )
    figures = max((_figures(row, prediction) for row in large), key=lambda found: found.share)
    if figures.verdict == "Slower":
        comparison = _why_slower(run, figures, large, job, trial)
    else:
        comparison = _as_expected(figures, large, prediction, job)
    caveats = [*prediction.notes]
    if (used := len(job.claim.ports)) < len(whole):
        caveats.append(
            f"It ran on part of the job, so the estimate is for {used:,} of its {len(whole):,} "
            "ports: a NIC for each rank, from the first rail on."
        )
    if run.ranks == ANY_RANKS:
        caveats.append(f"The log gives no rank count, so the job's {prediction.ranks} are used.")
    return replace(comparison, reasons=[*comparison.reasons, *caveats])


def _nodes_named(run: NcclRun, topology: Topology) -> tuple[str, ...]:
    """Returns the hosts' nodes, or () unless all match. nccl-tests cuts names at the first dot."""
    by_host = group_by(topology.nodes, lambda node: node.partition(".")[0])
    found = [by_host.get(host.partition(".")[0].lower(), []) for host in run.hosts]
    return tuple(nodes[0] for nodes in found) if all(len(nodes) == 1 for nodes in found) else ()


def _why_not_comparable(run: NcclRun, job: BenchmarkedJob) -> Comparison | None:
    if run.ranks == ONE_RANK:
        return not_comparable("It had one rank, so it sent nothing.", _RERUN_WITH_MPI)
    if not job.topology.is_scale_up:
        if len(run.hosts) == 1:
            reason = "It ran on one host, so it never crossed the fabric."
            return not_comparable(reason, _RERUN_WITH_MPI)
        if len(job.nodes) < 2:
            reason = f"{job.key} has {counted(len(job.nodes), 'node')}."
            return not_comparable(reason, "Name a job whose traffic crosses the fabric.")
    if run.is_mixed:
        reason = "Several runs wrote at once, and nothing says which row is whose."
        return not_comparable(reason, "Give each run a log of its own, or use `srun --label`.")
    if run.groups > 1:
        reason = f"It ran as {run.groups} separate groups, and the model knows one collective."
        return not_comparable(reason, "Run it again without NCCL_TESTS_SPLIT.")
    if not run.test:
        reason = "The log does not show which collective it is."
        return not_comparable(reason, "Name it with --collective.")
    if run.test not in get_args(Collective):
        return not_comparable(f"The model has no {run.test}.", "Run all_reduce_perf instead.")
    if others := [n for n in _nodes_named(run, job.topology) if n not in job.nodes]:
        reason = f"It ran on {listed(others)}, which {job.key} does not have."
        return not_comparable(reason, "Name the job that has them, or write a FabricIntent.")
    return None


def _mismatch(run: NcclRun, prediction: Prediction, key: str) -> Comparison | None:
    if not prediction.bus_bandwidth:
        reason = f"According to the resources, it could not have run: {prediction.bottleneck}."
        return not_comparable(reason, "Check that they describe the fabric as it was then.")
    if prediction.ranks in run.ranks and len(run.hosts) in (0, prediction.nodes):
        return None
    hosts = f" on {counted(len(run.hosts), 'host')}" if run.hosts else ""
    return not_comparable(
        f"The log has {ranks_text(run.ranks)}{hosts}, and {key} has NICs for "
        f"{prediction.ranks:,} on {counted(prediction.nodes, 'node')}.",
        "Run it again with a rank for each, or write a FabricIntent with the NICs that it used.",
    )


def _large_bytes(prediction: Prediction) -> float:
    seconds = max(_LARGE_SECONDS, 4 * prediction.latency_seconds)
    factor = bus_factor(prediction.collective, prediction.ranks)
    return max(seconds * prediction.bus_bandwidth * 1e9 / factor, 2**20)


def _figures(row: Row, prediction: Prediction) -> Figures:
    large = prediction.bus_bandwidth, prediction.low, prediction.high, prediction.ideal
    at_size = (prediction.at_size(row.size_bytes, x) for x in large)
    return Figures(row.size_bytes, row.best, *at_size)


def _as_expected(
    figures: Figures, large: list[Row], prediction: Prediction, job: BenchmarkedJob
) -> Comparison:
    reasons, steps = [], []
    is_short = figures.measured < (1 - TOLERANCE) * figures.ideal
    is_fabric = is_short and prediction.bottleneck.is_fabric
    if is_fabric:
        share = figures.measured / figures.ideal
        reasons.append(
            f"It gets {share:.0%} of what its NICs could carry, and the model expects the fabric "
            f"to hold it back: {prediction.bottleneck}."
        )
        steps += [f"The model's best suggestion: {prediction.advice}."] * bool(prediction.advice)
    if figures.measured > (1 + TOLERANCE) * figures.ideal:
        reasons.append(
            "No ring over these NICs is so fast. NCCL's trees and NVLS can be, on few nodes, and "
            "can then hide a slow link."
        )
        steps.append("Run it again with NCCL_ALGO=Ring.")
    elif figures.verdict == "Faster":
        reasons.append("The model assumes that every other job was sending at the same time.")
    if unsteady := unsteadiness(large):
        reasons.append(unsteady)
        steps.append(job.try_explain)
    reasons = reasons or ["It is near what its NICs can carry, so nothing else limits it."]
    return Comparison(figures, "Fabric" if is_fabric or unsteady else None, reasons, steps)


def _why_slower(
    run: NcclRun, figures: Figures, large: list[Row], job: BenchmarkedJob, trial: Trial
) -> Comparison:
    clues = run.clues
    for clue, (what, step) in _HOST_CLUES.items():
        if clue in clues:
            return Comparison(figures, "Host", [f"{what} ({clues[clue]})."], [step])
    if "LinkEvent" in clues:
        reason = f"A link went down during the run ({clues['LinkEvent']})."
        return Comparison(figures, "Fabric", [reason], [job.try_explain])
    if unsteady := unsteadiness(large):
        return Comparison(figures, "Fabric", [unsteady], [job.try_explain])
    steady = "It is steadily slow" if len(large) > 1 else "It is slow"
    if job.stays_on_leaves:
        reason = (
            f"{steady}, although each of its rails is on one leaf, so that it has no link to "
            "share. In the fabric, only a bad cable or a paused port could cause that."
        )
        return Comparison(figures, "Host", [reason], [_TRY_PERFTEST, job.try_explain])
    if not trial.queue_pairs:
        single = job.predict(replace(trial, queue_pairs=1))
        if _figures(Row(figures.size_bytes, (figures.measured,)), single).verdict == "AsPredicted":
            reason = (
                "It matches hash collisions with one queue pair per connection, and "
                "the log does not show that it used its profile's number."
            )
            step = "Run it again with the profile's NCCL_IB_QPS_PER_CONNECTION and NCCL_DEBUG=INFO."
            return Comparison(figures, "Fabric", [reason], [step, _TRY_PERFTEST])
    reason = f"{steady} across leaves, where one slow host and one slow link look alike."
    halve = "Run it again on the nodes of one leaf alone: if it is fast there, suspect the uplinks."
    return Comparison(figures, "Unknown", [reason], [halve, job.try_explain, _TRY_PERFTEST])

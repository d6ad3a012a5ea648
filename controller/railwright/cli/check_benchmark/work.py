"""`check-benchmark`: reads a benchmark's log, and compares each run with the prediction."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from pathlib import Path

from railwright.api.limits import read_file, read_stream
from railwright.cli.check_benchmark import CheckBenchmarkCommand, output
from railwright.cli.shared.named_job import NamedJob, find_job, jobs_of
from railwright.cli.shared.output import progress
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.diagnose.benchmarks import comparison, single_flow
from railwright.diagnose.benchmarks.job import BenchmarkedJob
from railwright.diagnose.benchmarks.log import read_log
from railwright.diagnose.benchmarks.results import Comparison
from railwright.diagnose.benchmarks.runs import Log, NcclRun, PerftestRun
from railwright.predict.predictor import Predictor
from railwright.predict.results import Assumptions
from railwright.predict.scale_up import with_declared_scale_up
from railwright.topology.inputs import Inputs

STANDARD_INPUT = Path("-")


async def run(command: CheckBenchmarkCommand) -> bool:
    log = load_log(command.log)
    if log.failures:
        output.report_failure(name_of(command.log), log, command.as_json)
        return False
    if command.collective:
        log = with_collective(log, command.collective)
    key, comparisons = "", []
    if command.has_job:
        inputs = await command.source.load_fabrics()
        job = choose_job(inputs, command.job, command.fabric)
        with progress("Predicting"):
            key, comparisons = job.key, [*compare_runs(log, inputs, job)]
    output.report(log, key, comparisons, command.as_json)
    return True


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def load_log(path: Path) -> Log:
    """Reads a log. Bytes that are not UTF-8 are replaced, since other programs also write to it."""
    try:
        content = read_stream(sys.stdin.buffer) if path == STANDARD_INPUT else read_file(path)
    except OSError as error:
        raise UserError(f"{name_of(path)}: cannot be read: {error.strerror}") from error
    log = read_log(TextIOWrapper(BytesIO(content), encoding="utf-8-sig", errors="replace"))
    if not log.runs and not log.failures:
        raise UserError(
            f"{name_of(path)}: has no bandwidth table of nccl-tests or perftest; give the tool's "
            "own output with its header, as uncompressed UTF-8 text. Latency tests are not read."
        )
    return log


def with_collective(log: Log, collective: str) -> Log:
    """Sets the collective of the runs that name none. A log may hold runs of several."""
    named = {run.test for run in log.runs}
    if "" not in named and collective not in named:
        raise UserError(f"The log is of {listed(sorted(named))}; leave out --collective")
    return replace(log, runs=tuple(replace(run, test=run.test or collective) for run in log.runs))


def choose_job(inputs: Inputs, name: str | None, fabric: str | None) -> NamedJob:
    jobs = jobs_of(inputs, fabric)
    if not name and len(jobs) > 1:
        raise UserError(f"Say which job ran it: --job {listed(job.key for job in jobs)}")
    return find_job(inputs, name or next((job.key for job in jobs), ""), fabric)


def compare_runs(log: Log, inputs: Inputs, job: NamedJob) -> Iterator[Comparison]:
    assumed = with_declared_scale_up(Assumptions(), job.topology, inputs.topologies.values())
    claims = inputs.claims[job.intent.spec.fabric]
    benchmarked = BenchmarkedJob(Predictor(job.topology, assumed), claims, job.key)
    for run in log.runs:
        if isinstance(run, NcclRun):
            yield comparison.compare(run, benchmarked)
        elif isinstance(run, PerftestRun):
            yield single_flow.compare(run, benchmarked)

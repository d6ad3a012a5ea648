"""Reads a benchmark's log, and judges each of its runs for a job."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from pathlib import Path

from railwright.api.limits import read_file, read_stream
from railwright.cli.check_benchmark import CheckBenchmarkCommand, output
from railwright.cli.shared.named_job import Job, find_job, jobs_of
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
    log = log_at(command.log)
    if log.failures:
        output.report_failure(name_of(command.log), log, command.as_json)
        return False
    if command.collective:
        log = with_collective(log, command.collective)
    key, comparisons = "", []
    if command.has_job:
        inputs = await command.source.load_fabrics()
        job = job_meant(inputs, command.job, command.fabric)
        with progress("Predicting"):
            key, comparisons = job.key, [*judged(log, inputs, job)]
    output.report(log, key, comparisons, command.as_json)
    return True


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def log_at(path: Path) -> Log:
    """Other programs write to the same log, and their bytes must not make it unreadable."""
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
    """Only for runs that do not tell, since a log may hold several."""
    told = {run.test for run in log.runs}
    if "" not in told and collective not in told:
        raise UserError(f"The log is of {listed(sorted(told))}; leave out --collective")
    return replace(log, runs=tuple(replace(run, test=run.test or collective) for run in log.runs))


def job_meant(inputs: Inputs, name: str | None, fabric: str | None) -> Job:
    jobs = jobs_of(inputs, fabric)
    if not name and len(jobs) > 1:
        raise UserError(f"Say which job ran it: --job {listed(job.key for job in jobs)}")
    return find_job(inputs, name or next((job.key for job in jobs), ""), fabric)


def judged(log: Log, inputs: Inputs, job: Job) -> Iterator[Comparison]:
    assumed = with_declared_scale_up(Assumptions(), job.topology, inputs.topologies.values())
    setting = BenchmarkedJob(
        Predictor(job.topology, assumed), inputs.claims[job.intent.spec.fabric], job.key
    )
    for run in log.runs:
        if isinstance(run, NcclRun):
            yield comparison.compare(run, setting)
        elif isinstance(run, PerftestRun):
            yield single_flow.compare(run, setting)

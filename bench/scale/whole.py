"""Loads, compiles and verifies a whole fabric in which every node has a job.

The release's own benchmark does the same on the same files, from an archive of its commit. Each
side is a new process, timed from its start to its exit.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from typing import NamedTuple

from bench.scale.fabrics import FABRIC, designed, filled
from bench.scale.figures import Figure
from railwright.cli.verify.sources import prove_rendered
from railwright.topology.inputs import from_files

RELEASE = "e4fc3ef"
ROOT = Path(__file__).parents[2]
SAMPLE_SECONDS = 0.25
PROGRAM = """
import json, pathlib, sys
import railwright.cli  # It sets the garbage collector's thresholds.
from bench.scale.whole import run
assert pathlib.Path(railwright.__file__).is_relative_to(pathlib.Path.cwd())
print(json.dumps(run(pathlib.Path(sys.argv[1]))))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    result: object

    def figures(self, what, most_gigabytes=None):
        yield Figure(f"{what}: wall time", self.seconds, "s")
        yield Figure(f"{what}: CPU of all processes", self.cpu_seconds, "s")
        yield Figure(f"{what}: peak memory of all processes", self.gigabytes, "GB", most_gigabytes)


def measure(scratch, sizes):
    usual = cost_of(ROOT, designed(scratch, sizes.usual))
    yield from usual.figures(f"{sizes.usual:,} GPUs")
    what, folder = f"{sizes.largest:,} GPUs", designed(scratch, sizes.largest)
    today = cost_of(ROOT, folder)
    for step, seconds in today.result.items():
        yield Figure(f"{what}: {step}", seconds, "s")
    yield from today.figures(what, 1)
    against = f"{sizes.largest:,} against {sizes.usual:,}"
    yield Figure(f"CPU, {against}", today.cpu_seconds / usual.cpu_seconds, "x", 10)
    yield Figure(f"Memory, {against}", today.gigabytes / usual.gigabytes, "x", 10)
    release = cost_of(archived(scratch), folder)
    yield from release.figures(f"{what} at {RELEASE}")
    yield Figure(f"Wall time, against {RELEASE}", today.seconds / release.seconds, "x", 1 / 3)


def run(folder):
    """Does what `railwright verify --rendered` does, with the jobs added after loading."""
    began = monotonic()
    topology = from_files([folder]).topologies[FABRIC]
    loaded = monotonic()
    proof = prove_rendered(topology, filled(topology, sorted(topology.nodes)))
    assert not proof.findings, proof.findings[0]
    assert (proof.switches, proof.idle_ports) == (len(topology.switches), 0)
    return {"load": loaded - began, "compile and verify": monotonic() - loaded}


def archived(scratch):
    """Returns a folder with the release's source. It needs a clone that has that commit."""
    tree = scratch / RELEASE
    tree.mkdir(exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "controller"], cwd=tree, check=True)
    return tree


def cost_of(tree, folder):
    """Runs `run` of this module as it is in `tree`."""
    command = [sys.executable, "-c", PROGRAM, folder]
    environment = os.environ | {"PYTHONPATH": str(tree / "controller")}
    began, peak = monotonic(), 0
    with subprocess.Popen(command, cwd=tree, env=environment, stdout=subprocess.PIPE) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, kilobytes_of(process.pid))
            sleep(SAMPLE_SECONDS)
        seconds, (_, status, usage) = monotonic() - began, ended
        assert status == 0, f"the run in {tree} failed"
        result = json.load(process.stdout)
    # The largest single process is known exactly, and may have peaked between two samples.
    gigabytes = max(peak, usage.ru_maxrss) * 1024 / 1e9
    return Cost(seconds, usage.ru_utime + usage.ru_stime, gigabytes, result)


def kilobytes_of(pid):
    """Sums the PSS of a process and its children, which counts a shared page once."""
    total = 0
    for each in (pid, *children_of(pid)):
        with suppress(OSError, IndexError):  # It has just ended.
            rollup = Path(f"/proc/{each}/smaps_rollup").read_text()
            total += int(rollup.split("\nPss:")[1].split()[0])
    return total


def children_of(pid):
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(status.read_text().rpartition(")")[2].split()[1]) == pid:
                yield status.parent.name

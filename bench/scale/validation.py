"""Compares the CPU that `validate` takes with that of only parsing the same files.

The baseline iterates over libyaml's events and builds nothing. It excludes Python's start-up, which
`validate` includes. The two take turns, so that a change in the machine's speed affects both.
"""

import os
import resource
import subprocess
import tempfile
from collections import deque
from pathlib import Path
from statistics import median
from time import process_time

import yaml

from bench.scale.fabrics import PROGRAMS, designed
from bench.scale.figures import Figure
from railwright.manifests.yaml_data import DataReader

RUNS = 5


def measure(scratch, sizes):
    folder, gpus = designed(scratch, sizes.usual), f"{sizes.usual:,} GPUs"
    with tempfile.TemporaryDirectory() as temporary:
        # An installed package has its bytecode, whatever this environment says.
        environment = os.environ | {"PYTHONPYCACHEPREFIX": f"{temporary}/bytecode"}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        _validate(folder, environment)
        ours, bare, ratio = _compared(folder, environment)
        yield Figure(f"validate's CPU, {gpus}", ours, "s")
        yield Figure("libyaml's bare events for the same files", bare, "s")
        yield Figure("validate against the events", ratio, "x", 3)
        *_, ratio = _compared(_in_block_style(folder, Path(temporary, "block")), environment)
        yield Figure("The same with a field to a line, as kubectl prints it", ratio, "x")


def _compared(folder, environment):
    """Returns the medians of `validate`, of the baseline and of their ratio."""
    runs = [(_validate(folder, environment), _events(folder)) for _ in range(RUNS)]
    return *map(median, zip(*runs, strict=True)), median(ours / bare for ours, bare in runs)


def _validate(folder, environment):
    before = _children_cpu()
    command = [PROGRAMS / "railwright", "validate", "-f", folder]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return _children_cpu() - before


def _children_cpu():
    """Counts every process that has ended, and those that it started."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _events(folder):
    began = process_time()
    for file in folder.glob("*.yaml"):
        deque(iter(yaml.CSafeLoader(file.read_bytes()).get_event, None), maxlen=0)
    return process_time() - began


def _in_block_style(folder, out):
    out.mkdir()
    for file in folder.glob("*.yaml"):
        documents = DataReader(file.read_bytes())
        (out / file.name).write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper))
    return out

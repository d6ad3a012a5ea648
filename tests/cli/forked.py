"""A command in a process of its own, forked from one that has done the slow imports and no more."""

import multiprocessing
import os
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from railwright.cli.main import app
from railwright.executor import applying

_STREAMS = {1: "stdout", 2: "stderr"}
_context = multiprocessing.get_context("forkserver")
# Not `cli.shared.output`, which looks at the terminal when it is imported.
_context.set_forkserver_preload(
    [
        "railwright.cli.main",
        "railwright.verify.proof",
        "railwright.executor.applying",
        "railwright.k8s.nornir_inventory",
        "railwright.k8s.from_cluster",
        "railwright.cli.shared.unmanaging",
        "railwright.sonic.ssh",
        "rich.progress",
        "pytest",
    ]
)


def run(words, **timing):
    """`timing` overrides fields of the executor's `Timing`."""
    with TemporaryDirectory() as folder:
        process = _context.Process(target=_main, args=(words, dict(os.environ), folder, timing))
        process.start()
        process.join()
        output = (Path(folder, name).read_text() for name in _STREAMS.values())
        return CompletedProcess(words, process.exitcode, *output)


def _main(words, environment, folder, timing):
    vars(applying.TIMING).update(timing)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in _STREAMS.items():
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), descriptor)
    app(words, prog_name="railwright")

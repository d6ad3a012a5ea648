"""Runs a page's commands as a reader would: in order, keeping the folder and the variables.

A page prepares its test with HTML comments, `<!-- test: DIRECTIVE -->`:

    run COMMAND      runs a command that the reader need not see. $REPOSITORY is the checkout.
    twins [OPTIONS]  starts `railwright lab twin`, by default for the example fabric.
    demo [shared]    starts `railwright demo --keep`, and exports its KUBECONFIG. To save time,
                     the pages that say `shared` use one demo, in the order of their names.
    edit FILE        merges the next YAML block into that file's resources.
    retry            repeats each command of the next block until its output is as shown.
    other fabric     checks only the field names of the next YAML block.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path

import yaml

from railwright.lab.cluster.programs import CONTROL_PLANE, HELM, ensure_programs
from tests.docs.pages import Block, Command, Directive, matches, overlaid
from tests.shared import ROOT

PATIENCE_SECONDS = 120
EXAMPLE_TWINS = "-f intents/example/fabric --out lab"


class Terminal(ExitStack):
    def __init__(self, scratch):
        super().__init__()
        self._has_demo = False
        self._folder = scratch / "railwright"
        self._log, self._saved_environment = scratch / "output", scratch / "environment"
        for name in ("deploy", "intents", "labs", "templates"):
            shutil.copytree(ROOT / name, self._folder / name)
        programs = [Path(sys.executable).parent]
        programs += [ensure_programs(bundle=bundle) for bundle in (CONTROL_PLANE, HELM)]
        self._environment = os.environ | {
            "PATH": os.pathsep.join([*map(str, programs), os.environ["PATH"]]),
            "KUBECONFIG": str(scratch / "no-cluster"),  # Never the developer's own cluster.
            "COLUMNS": "200",
            "PYTHONUNBUFFERED": "1",
            "REPOSITORY": str(ROOT),
        }

    def follow(self, parts):
        for part, following in pairwise([*parts, None]):
            match part:
                case Directive("run", line):
                    self._run(Command(line))
                case Directive("twins", options):
                    line = f"railwright lab twin {options or EXAMPLE_TWINS}"
                    self._start(Command(line, "... Ctrl-C"))
                case Directive("demo") if self._has_demo:
                    pass
                case Directive("demo"):
                    self._has_demo = True
                    output = self._start(Command("railwright demo --keep", "... Ctrl-C"))
                    self._run(Command(re.search(r"export KUBECONFIG=.*", output)[0]))
                case Directive("edit", name):
                    _edit(self._folder / name, following.code)
                case Directive(name):
                    assert name in ("retry", "other fabric"), f"Unknown directive: {name}"
                case Block(title=str(title)):
                    (self._folder / title).parent.mkdir(parents=True, exist_ok=True)
                    (self._folder / title).write_text(part.code)
                case Block("python", code):
                    self._run(Command(f"python - <<'END_OF_SNIPPET'\n{code}END_OF_SNIPPET"))
                case Block("console"):
                    for command in part.commands():
                        if command.line.endswith(" &"):
                            self._start(Command(command.line.removesuffix(" &"), command.output))
                        else:
                            self._run(command, retry=part.directive == "retry")

    def _run(self, command, retry=False):
        keep_variables = f"set -o allexport; trap 'env -0 > {self._saved_environment}' EXIT"
        script = f"{keep_variables}; set -o pipefail\n{command.line}"
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            with ExitStack() as stack:
                status = self._spawn(script, self._log, stack).wait(PATIENCE_SECONDS)
            output = self._log.read_text()
            as_shown = not command.output.strip() or matches(command.output, output)
            if as_shown and status == command.exit_status:
                break
            if not retry or time.monotonic() > deadline:
                raise AssertionError(_difference(command, f"exited {status} and printed", output))
            time.sleep(1)
        entries = self._saved_environment.read_text().split("\0")
        self._environment = dict(entry.split("=", 1) for entry in entries if entry)
        self._folder = Path(self._environment["PWD"])

    def _start(self, command):
        """Leaves a server running, and returns its output once that is as shown."""
        log = self._log.with_name(f"server-{time.monotonic_ns()}")
        process = self._spawn(command.line, log, self)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not matches(f"{command.output}...", output := log.read_text()):
            if process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(_difference(command, "printed", log.read_text()))
            time.sleep(0.1)
        return output

    def _spawn(self, script, log, stack):
        with log.open("w") as output:
            process = subprocess.Popen(
                ["bash", "-c", script],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        stack.callback(_stop, process)
        return process


def _edit(file, snippet):
    """Merges each partial resource of the snippet into the one resource that it describes."""
    resources = [*yaml.safe_load_all(file.read_text())]
    for part in yaml.safe_load_all(snippet):
        name = part.get("metadata", {}).get("name")
        alike = (each for each in resources if each["kind"] == part["kind"])
        (found,) = (each for each in alike if name in (None, each["metadata"]["name"]))
        found["spec"] = overlaid(found["spec"], part["spec"])
    file.write_text(yaml.safe_dump_all(resources))


def _stop(process):
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(subprocess.TimeoutExpired):
            if process.poll() is None:
                os.killpg(process.pid, number)
                process.wait(30)


def _difference(command, what, output):
    return f"$ {command.line}\n--- {what}:\n{output}--- but the page shows:\n{command.output}"

"""Output may be lost at any time: to a closed pipe, as with `| head`, or to a full disk."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.conftest import RAILWRIGHT

BREAKS_ANOTHER_PIPE = """
import os
from railwright.cli.main import app
from railwright.cli.shared.command import Command

class Write(Command, subcommand="write"):
    async def run(self):
        reader, writer = os.pipe()
        os.close(reader)
        os.write(writer, b"request")

Write.add_to(app)
app(["write"])
"""


def run_without_reader(line):
    reader, writer = os.pipe()
    os.close(reader)
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    with os.fdopen(writer) as stdout:
        command = [RAILWRIGHT, *line.split()]
        result = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)
    return result.returncode, result.stderr.decode()


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("validate -f fabric", id="text"),
        pytest.param("validate -f fabric -o json", id="JSON that fits the buffer"),
        pytest.param("export cabling -f large/fabric", id="CSV that does not"),
    ],
)
def test_a_closed_pipe_ends_a_command_quietly(cli, line):
    cli("design --gpus 128 --hwsku Arista-7060X6-64PE-B-O128 --out large")
    status, errors = run_without_reader(line)
    assert (status, errors) == (1, "")


def test_an_error_is_still_reported(cli):
    status, errors = run_without_reader("validate -f absent.yaml -o json")
    assert status == 1
    assert "absent.yaml" in errors
    assert "Broken pipe" not in errors


def test_another_broken_pipe_is_still_reported():
    command = [sys.executable, "-c", BREAKS_ANOTHER_PIPE]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "[Errno 32] Broken pipe\n")


@pytest.mark.parametrize("output", ["text", "json"])
def test_apply_writes_everything_though_no_one_reads_its_output(cli, lab, output):
    status, errors = run_without_reader(f"apply -f lab -f intents -o {output}")
    assert status == 1
    assert re.fullmatch("FabricIntent speech/slurm-4133: Outranked: .*\n", errors)
    assert "Proved on training" in cli("verify -f lab -f intents")
    assert "Nothing to write." in cli("plan -f lab -f intents")


def run_with_full_disk(line, *, unbuffered="", errors_too=False):
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with Path("/dev/full").open("w") as full:
        streams = {"stdout": full, "stderr": full if errors_too else subprocess.PIPE}
        result = subprocess.run([RAILWRIGHT, *line.split()], **streams, env=environment, text=True)
    return result.returncode, result.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("output", ["text", "json"])
def test_a_full_disk_is_reported_in_one_line(cli, output, unbuffered):
    result = run_with_full_disk(f"validate -f fabric -o {output}", unbuffered=unbuffered)
    assert result == (1, "Cannot write to standard output: No space left on device\n")


def test_apply_writes_everything_though_its_log_is_on_a_full_disk(cli, lab):
    assert run_with_full_disk("apply -f lab -f intents", errors_too=True) == (1, None)
    assert "Nothing to write." in cli("plan -f lab -f intents")

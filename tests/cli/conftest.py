import asyncio
import json
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from railwright.topology.platforms import INTENTS
from tests.cli import forked

RAILWRIGHT = Path(sys.executable).with_name("railwright")


async def command(line, status=0, **timing):
    """Runs it as a process, so that servers in this one can answer."""
    result = await asyncio.to_thread(forked.run, line.split(), **timing)
    assert result.returncode == status, result.stdout + result.stderr
    return json.loads(result.stdout) if "-o json" in line else result.stdout + result.stderr


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command in a folder that holds a copy of the example."""
    shutil.copytree(INTENTS / "example", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "-o json" in line else result.output

    return run


@pytest.fixture
def serve(cli):
    """Starts `lab twin` as a process. Gives a function that stops it and returns its counts."""
    with ExitStack() as stack:

        def start(*options):
            command = [RAILWRIGHT, "lab", "twin", "-f", "fabric", *options]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(process.kill)
            assert any(line.startswith("Serving") for line in process.stdout)

            def stop():
                process.send_signal(signal.SIGTERM)
                counts = process.stdout.read()
                assert process.wait() == 0
                return counts

            return stop

        yield start


@pytest.fixture
def lab(serve):
    return serve()

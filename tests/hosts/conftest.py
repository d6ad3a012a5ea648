import json
import os

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from tests.fabrics import write
from tests.hosts.machine import StandIn


@pytest.fixture
def machine(tmp_path, monkeypatch):
    stand_in = StandIn(tmp_path / "machine")
    monkeypatch.setenv("PATH", f"{stand_in.bin}:{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN", str(stand_in.root))
    monkeypatch.setenv("RAILWRIGHT_SYSFS", str(stand_in.sys))
    return stand_in


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Runs a `host` command on some resources."""
    monkeypatch.chdir(tmp_path)

    def run(line, documents, status=0):
        args = ["host", *line.split(), "-f", str(write(tmp_path / "fabric.yaml", documents))]
        result = CliRunner().invoke(app, args, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "-o json" in line else result.output

    return run

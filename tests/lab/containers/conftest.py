import json
import shutil

import pytest
import typer
from typer.testing import CliRunner

from railwright.cli.main import app
from railwright.cli.shared import running
from railwright.common.errors import UserError
from railwright.lab.conformance import benches
from railwright.lab.containers import running as lab_running
from tests.lab.containers.tools import Tools
from tests.shared import ROOT

LABS = ROOT / "labs"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command on the test's own loop, where its servers are, beside a copy of labs/."""
    shutil.copytree(LABS, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("configs"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(benches, "TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(lab_running, "POLL_SECONDS", 0)
    commands = []
    monkeypatch.setattr(running, "run", commands.append)

    async def run(line, status=0):
        parsed = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        if not commands:
            assert parsed.exit_code == status, parsed.output
            return " ".join(parsed.output.replace("│", "").split())
        try:
            found, error = 0 if await commands.pop().run() else 1, ""
        except UserError as raised:
            found, error = 1, str(raised)
        except typer.BadParameter as raised:
            found, error = 2, raised.format_message()
        out, err = capsys.readouterr()
        assert found == status, out + err + error
        return json.loads(out) if "-o json" in line else out + err + error

    return run


@pytest.fixture
async def tools(tmp_path_factory, monkeypatch):
    """Puts stand-ins, and nothing else, on PATH."""
    folder = tmp_path_factory.mktemp("bin")
    async with Tools(folder) as stand_ins:
        monkeypatch.setenv("PATH", str(folder))
        yield stand_ins


def verdicts(document):
    """What did not hold, of what was asked for."""
    return {
        result["name"]: (result["verdict"], result["detail"])
        for switch in document["switches"]
        for result in switch["assumptions"]
        if result["verdict"] != "held" and result["detail"] != "it was not asked for"
    }

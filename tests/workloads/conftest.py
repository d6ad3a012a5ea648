import json

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from tests.fabrics import write


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    """Inspects documents, and gives the jobs of the JSON, or else all that was printed."""
    monkeypatch.chdir(tmp_path)

    def run(*documents, options="-o json", status=0):
        write(tmp_path / "in.yaml", documents)
        line = ["inspect", "-f", "in.yaml", *options.split()]
        result = CliRunner().invoke(app, line, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout)["jobs"] if "json" in options else result.output

    return run

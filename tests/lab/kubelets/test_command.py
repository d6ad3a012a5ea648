"""`lab kubelets`."""

import os
import re

import pytest
from typer.testing import CliRunner

from railwright.cli.main import app
from railwright.cli.shared.terminal import Terminal
from railwright.lab.demos.kubelets import run_script
from tests.shared import ROOT


@pytest.mark.asyncio(loop_scope="session")
async def test_the_script_holds_and_releases_two_tenants(site, capsys):
    await run_script(site, Terminal())
    held, released = capsys.readouterr().out.split("rail-1 answers")
    assert len(re.findall(r"railwright-\S+ +1/1 +Running +0", held)) == 2
    assert len(re.findall(r"finetune-\S+ +0/1 +Init:0/1", held)) == 2
    assert re.search(r"Released after .*\n.* -c trainer\n +Training", released)


def test_it_needs_a_clone(tmp_path):
    result = CliRunner().invoke(app, ["lab", "kubelets", str(tmp_path)], catch_exceptions=False)
    assert (result.exit_code, "name a clone of Railwright" in result.output) == (1, True)


def test_it_says_that_it_needs_root(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    result = CliRunner().invoke(app, ["lab", "kubelets", str(ROOT)], catch_exceptions=False)
    assert (result.exit_code, "Kubelets need root" in result.output) == (1, True)

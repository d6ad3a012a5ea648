"""The suite's own guards against hanging, each tried in a pytest process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import LONG_FORMS

ROOT = Path(__file__).parents[1]

HANGS_TWICE = """
import time

def test_it():
    try:
        time.sleep(600)
    finally:
        time.sleep(600)
"""
REPORTS_LIMIT = """
import signal

def test_it():
    print("limited:", signal.getitimer(signal.ITIMER_REAL)[0] > 0)
"""
INTERRUPTS_A_CHILD = """
import signal, subprocess

def test_it():
    assert subprocess.run(["sh", "-c", "kill -INT $$"]).returncode == -signal.SIGINT
"""


@pytest.fixture
def run_in_background(tmp_path):
    def run(source, *options, **variables):
        (path := tmp_path / "test_it.py").write_text(source)
        command = [sys.executable, "-m", "pytest", "-s", "-c", "pyproject.toml", *options]
        command += ["-p", "tests.conftest", "-p", "no:cacheprovider", path]
        inherited = {name: value for name, value in os.environ.items() if name not in LONG_FORMS}
        return subprocess.run(
            ["sh", "-c", '"$@" & wait', "sh", *command],
            cwd=ROOT,
            env=inherited | variables,
            capture_output=True,
            text=True,
            check=False,
        ).stdout

    return run


def test_a_test_fails_if_it_hangs_and_so_does_its_clean_up(run_in_background):
    assert "from pytest-timeout" in run_in_background(HANGS_TWICE, "--timeout=2")


def test_only_the_long_forms_have_no_limit(run_in_background):
    assert "limited: True" in run_in_background(REPORTS_LIMIT)
    assert "limited: False" in run_in_background(REPORTS_LIMIT, RAILWRIGHT_FUZZ="100000")


def test_ctrl_c_reaches_a_command_when_the_suite_runs_in_the_background(run_in_background):
    assert "1 passed" in run_in_background(INTERRUPTS_A_CHILD)

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from railwright.slurm.scripts import scripts

RAILWRIGHT = Path(sys.executable).with_name("railwright")
JOB = {
    "SLURM_CLUSTER_NAME": "hpc",
    "SLURM_JOB_ID": "7",
    "SLURM_JOB_RESTART_COUNT": "0",
    "SLURM_JOB_ACCOUNT": "a",
    "SLURM_JOB_NODELIST": "n[0-1]",
}


def installed(folder, program, *options):
    (folder / "jobs").mkdir()
    environment = {"PATH": str(folder), "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    for name, text in scripts(folder, program, options, environment, 1).items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def with_program(folder, body, *options):
    program = folder / "it's here"
    program.write_text(f"#!/bin/sh\n{body}\n")
    program.chmod(0o755)
    installed(folder, program, *options)


@pytest.mark.parametrize(
    ("body", "status"),
    [("exit 0", 0), ("exit 2", 1), ("kill -KILL $$", 1), ("kill -SEGV $$", 1)],
)
def test_a_command_that_dies_fails_the_prolog(tmp_path, body, status):
    with_program(tmp_path, f"ulimit -c 0; {body}")
    assert subprocess.run(tmp_path / "prolog", env={}, capture_output=True).returncode == status


def test_no_signal_that_can_be_caught_ends_the_prolog_without_a_status(tmp_path):
    with_program(tmp_path, 'kill -"$SIGNAL" $PPID')
    spared = ("KILL", "STOP", "CHLD", "CONT", "URG", "WINCH")
    for number in signal.valid_signals() - {signal.Signals[f"SIG{name}"] for name in spared}:
        done = subprocess.run(tmp_path / "prolog", env={"SIGNAL": str(int(number))})
        assert done.returncode == 1, number


def test_options_stay_text(tmp_path):
    with_program(tmp_path, 'printf "%s\\n" "$@"', "--kubeconfig=/a b/$(exit)'")
    subprocess.run(tmp_path / "epilog", env={}, check=True)
    assert (tmp_path / "jobs/hooks.log").read_text().splitlines()[
        -1
    ] == "--kubeconfig=/a b/$(exit)'"


def test_an_unreachable_api_fails_the_prolog_except_off_the_fabric(tmp_path):
    server = {"name": "c", "cluster": {"server": "http://127.0.0.1:PORT"}}
    context = {"name": "c", "context": {"cluster": "c"}}
    config = {"clusters": [server], "contexts": [context], "current-context": "c", "users": []}
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        port = str(unserved.getsockname()[1])
        (tmp_path / "config").write_text(json.dumps(config).replace("PORT", port))
        installed(tmp_path, RAILWRIGHT, f"--kubeconfig={tmp_path}/config", "--off-fabric=cpu[0-9]")
        (tmp_path / "jobs/7").touch()
        assert subprocess.run(tmp_path / "prolog", env=JOB).returncode == 1
        assert "cannot reach the Kubernetes API" in (tmp_path / "jobs/hooks.log").read_text()
        assert subprocess.run(tmp_path / "task-prolog", env=JOB).returncode == 1
        subprocess.run(tmp_path / "prolog", env=JOB | {"SLURM_JOB_NODELIST": "cpu1"}, check=True)
        subprocess.run(tmp_path / "task-prolog", env=JOB, check=True)


def test_a_task_gets_the_settings_that_its_user_has_not_made(tmp_path):
    with_program(tmp_path, "")
    (tmp_path / "jobs/7").write_text("NCCL_A=1\nNCCL_B=$(exit)=2\nNCCL_C=3\n$(exit)=4\n")
    done = subprocess.run(tmp_path / "task-prolog", env=JOB | {"NCCL_C": ""}, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"export NCCL_A=1\nexport NCCL_B=$(exit)=2\n")

import json
import os
import signal
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from railwright.lab.cluster import ClusterError, ControlPlane, ensure_programs
from railwright.lab.cluster.programs import PROGRAMS, programs_directory
from tests.k8s.support import until

SERVERS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"]

OWNER = """
import pathlib, signal, sys, threading
from railwright.lab.cluster import ControlPlane

cluster = ControlPlane(pathlib.Path(sys.argv[1]))
starter = threading.Thread(target=cluster.__enter__)
starter.start()
starter.join()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("started", flush=True)
signal.sigwait([signal.SIGINT])
print(cluster.kubectl("get", "--raw=/readyz"), flush=True)
sys.stdin.read()
"""


def programs_running_in(directory):
    names = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(directory):
                names.append((process / "exe").readlink().name)
    return sorted(names)


def test_kubectl(control_plane):
    version = json.loads(control_plane.kubectl("version", "-o", "json"))
    assert version["serverVersion"]["minor"] == "34"
    manifest = "{apiVersion: v1, kind: Secret, metadata: {name: piped}}"
    created = control_plane.kubectl("create", "--dry-run=server", "-oname", "-f-", input=manifest)
    assert created == "secret/piped\n"
    with pytest.raises(ClusterError, match='pods "absent" not found'):
        control_plane.kubectl("get", "pod", "absent")


def test_secrets_are_private(control_plane):
    directory = control_plane.kubeconfig.parent
    assert stat.S_IMODE(directory.stat().st_mode) == 0o700
    for name in ("kubeconfig", "server.key", "tokens.csv"):
        assert stat.S_IMODE((directory / name).stat().st_mode) == 0o600


def test_a_directory_in_use_is_left_alone(control_plane):
    in_use = control_plane.kubeconfig.parent.parent
    with pytest.raises(ClusterError, match="already running"), ControlPlane(in_use):
        pass
    assert control_plane.kubectl("get", "--raw=/readyz") == "ok"


def test_a_program_that_dies_is_quoted_and_the_rest_are_stopped(tmp_path, monkeypatch):
    real = ensure_programs()
    monkeypatch.setenv("RAILWRIGHT_CACHE_DIR", str(tmp_path / "cache"))
    programs_directory().mkdir(parents=True)
    for program in set(PROGRAMS) - {"kube-apiserver"}:
        (programs_directory() / program).symlink_to(real / program)
    broken = programs_directory() / "kube-apiserver"
    broken.write_text("#!/bin/sh\necho out of memory >&2\nexit 3\n")
    broken.chmod(0o755)

    expected = r"kube-apiserver exited with status 3\. The end of .*\nout of memory$"
    for _ in range(2):  # The second start finds the first one's files.
        with pytest.raises(ClusterError, match=expected), ControlPlane(tmp_path):
            pass
        assert programs_running_in(tmp_path) == []


async def test_it_outlasts_its_thread_and_ctrl_c_but_not_its_killed_owner(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", OWNER, tmp_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as owner:
        try:
            assert owner.stdout.readline() == "started\n"
            os.killpg(owner.pid, signal.SIGINT)  # What the terminal does on Ctrl-C.
            assert owner.stdout.readline() == "ok\n"
            assert programs_running_in(tmp_path) == SERVERS
        finally:
            owner.kill()
    await until(lambda: not programs_running_in(tmp_path))

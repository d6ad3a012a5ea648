"""The waiter as a process, against files that change under it."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from railwright.lab.cluster.waiters import project

WAITER = Path(sys.executable).with_name("railwright-gate")
HELD = {"uid": "u-1", "a/released": "", "a/waiting": "", "b/released": "", "b/waiting": ""}


@contextmanager
def waiting(folder, files, timeout=600):
    project(files, folder)
    command = [WAITER, f"--folder={folder}", f"--timeout={timeout}", "a", "b"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_it_says_each_new_reason_and_waits_for_every_fabric(tmp_path):
    with waiting(tmp_path, HELD) as waiter:
        assert waiter.stdout.readline() == "Waiting for fabric a: its ports are being isolated\n"
        assert waiter.stdout.readline() == "Waiting for fabric b: its ports are being isolated\n"
        project({"a/released": "u-1", "b/waiting": "Handover: leaf-é"}, tmp_path)
        assert waiter.stdout.readline() == "Waiting for fabric b: Handover: leaf-é\n"
        assert waiter.poll() is None
        project({"b/released": "u-1"}, tmp_path)
        assert waiter.stdout.read().startswith("Released after ")
        assert waiter.wait() == 0


def test_another_pods_release_opens_nothing_and_the_timeout_gives_the_reason(tmp_path):
    files = HELD | {"a/released": "u-1", "b/released": "u-0", "b/waiting": "PortConflict: n1"}
    with waiting(tmp_path, files, timeout=0.2) as waiter:
        assert waiter.wait() == 1
        assert waiter.stderr.read().startswith("Gave up after 0.2 s on fabric b: PortConflict: n1.")


def test_empty_files_are_no_release(tmp_path):
    with waiting(tmp_path, HELD | {"uid": ""}, timeout=0) as waiter:
        assert waiter.wait() == 1


def test_it_fails_without_its_volume(tmp_path):
    with waiting(tmp_path, {}) as waiter:
        assert waiter.wait() == 1
        assert waiter.stderr.read().startswith("Cannot read the gate's volume")


def test_being_stopped_is_a_failure_so_that_the_pod_does_not_start(tmp_path):
    with waiting(tmp_path, HELD) as waiter:
        waiter.stdout.readline()
        waiter.send_signal(signal.SIGTERM)
        assert waiter.wait() == 1

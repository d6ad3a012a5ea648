"""The waiter as a process, against files that change under it."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from railwright.agents.gate import SCRIPT, TOKEN_HASH, TOKEN_URL
from railwright.lab.cluster.start_gate import project

HELD = {"uid": "u-1", "a/released": "", "a/waiting": "", "b/released": "", "b/waiting": ""}


@pytest.fixture(params=["sh", "busybox"])
def waiting(request, tmp_path):
    """Under the shells of both images."""
    if not shutil.which(request.param) and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param}")
    shell = ["sh"] if request.param == "sh" else ["busybox", "sh"]

    @contextmanager
    def waiting(files, *arguments):
        if files is not None:
            project(files, tmp_path)
        command = [*shell, SCRIPT, f"--folder={tmp_path}", *arguments]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
            try:
                yield process
            finally:
                process.kill()

    return waiting


def test_it_says_each_new_reason_and_waits_for_every_fabric(waiting, tmp_path):
    with waiting(HELD, "a", "b") as waiter:
        assert waiter.stdout.readline() == "Waiting for fabric a: its ports are being isolated\n"
        assert waiter.stdout.readline() == "Waiting for fabric b: its ports are being isolated\n"
        project(HELD | {"a/released": "u-1", "b/waiting": "Handover: leaf-é"}, tmp_path)
        assert waiter.stdout.readline() == "Waiting for fabric b: Handover: leaf-é\n"
        assert waiter.poll() is None
        project(HELD | {"a/released": "u-1", "b/released": "u-1"}, tmp_path)
        assert re.fullmatch(r"Released after \d+\.\d s\.\n", waiter.stdout.read())
        assert waiter.wait() == 0


def test_a_reason_is_only_text(waiting):
    reason = "* $(echo x) `echo y` %s \\n [a]"
    with waiting(HELD | {"a/waiting": f"{reason}\nmore"}, "--timeout=0", "a") as waiter:
        assert waiter.stdout.read() == f"Waiting for fabric a: {reason} more\n"


def test_a_withdrawn_release_does_not_add_up_with_a_later_one(waiting, tmp_path):
    project(HELD | {"b/released": "u-1"}, tmp_path)
    later = (tmp_path / "..data").resolve().rename(tmp_path / "..later")
    project(HELD, tmp_path)
    # A pipe stops the waiter in the middle of a reading.
    pipe = tmp_path / "..data/a/released"
    pipe.unlink()
    os.mkfifo(pipe)
    with waiting(None, "--timeout=0", "a", "b") as waiter:
        with pipe.open("w") as release:
            (tmp_path / "..next").symlink_to(later.name)
            (tmp_path / "..next").replace(tmp_path / "..data")
            release.write("u-1")
        assert waiter.wait() == 1
        assert waiter.stderr.read().startswith("Gave up after 0 s on fabric b")


def test_it_reads_again_when_the_kubelet_removes_the_files_under_it(waiting, tmp_path):
    project(HELD, tmp_path)
    pipe = tmp_path / "..data/a/released"
    pipe.unlink()
    os.mkfifo(pipe)
    with waiting(None, "a", "b") as waiter:
        with pipe.open("w"):
            project(HELD | {"a/released": "u-1", "b/released": "u-1"}, tmp_path)
        assert waiter.stdout.read().startswith("Released after ")
        assert waiter.wait() == 0


def test_another_pods_release_opens_nothing_and_the_timeout_gives_the_reasons(waiting):
    files = HELD | {"b/released": "u-0", "b/waiting": "PortConflict: n1"}
    with waiting(files, "--timeout=1", "a", "b") as waiter:
        assert waiter.wait() == 1
        assert waiter.stderr.read() == (
            "Gave up after 1 s on fabric a: its ports are being isolated; and on fabric b: PortConflict: n1. See `kubectl get rwintent -o wide` in this namespace.\n"
        )


def test_empty_files_are_no_release(waiting):
    with waiting(HELD | {"uid": ""}, "--timeout=0", "a", "b") as waiter:
        assert waiter.wait() == 1


@pytest.mark.parametrize("files", [None, {}, {"uid": "u-1", "a/released": "u-1"}])
def test_it_fails_without_its_files(waiting, files):
    with waiting(files, "a", "b") as waiter:
        assert waiter.wait() == 1
        assert waiter.stderr.read().startswith("Cannot read the gate's volume")


@pytest.mark.parametrize("arguments", [[], ["--timeout=9"], ["--timeout=x", "a"], ["--now", "a"]])
def test_wrong_arguments_are_no_release(waiting, arguments):
    with waiting(HELD | {"a/released": "u-1"}, *arguments) as waiter:
        assert waiter.wait() == 2
        assert "Usage: railwright-gate" in waiter.stderr.read()


def test_being_stopped_is_a_failure_so_that_the_pod_does_not_start(waiting):
    with waiting(HELD, "a", "b") as waiter:
        waiter.stdout.readline()
        waiter.send_signal(signal.SIGTERM)
        assert waiter.wait() == 1
        assert waiter.stderr.read() == "The pod was stopped before its release.\n"


@pytest.fixture
def operator(tmp_path_factory, monkeypatch):
    """A server whose `answer` gives the body. The waiter has the gate image's programs."""
    if not shutil.which("busybox") and not os.environ.get("CI"):
        pytest.skip("needs busybox")
    programs = tmp_path_factory.mktemp("bin")
    for name in ("timeout", "wget", "sha256sum"):
        (programs / name).symlink_to(shutil.which("busybox"))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + server.answer())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
        monkeypatch.setenv(TOKEN_URL, f"http://127.0.0.1:{server.server_port}/release/1")
        monkeypatch.setenv(TOKEN_HASH, hashlib.sha256(b"token").hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("answer", "status"), [(b"token", 0), (b"another", 1), (b"", 1)])
def test_only_its_own_token_stands_for_a_release(waiting, operator, answer, status):
    operator.answer = lambda: answer
    with waiting(HELD, "--timeout=1", "a", "b") as waiter:
        assert waiter.wait() == status


def test_a_withdrawal_outweighs_a_token(waiting, operator, tmp_path):
    def withdraw_and_answer():
        project(HELD | {"b/released": "withdrawn"}, tmp_path)
        return b"token"

    operator.answer = withdraw_and_answer
    with waiting(HELD, "--timeout=1", "a", "b") as waiter:
        assert waiter.wait() == 1


def test_a_silent_operator_leaves_it_to_the_volume(waiting, operator, tmp_path):
    ended = threading.Event()

    def release_and_hang():
        project(HELD | {"a/released": "u-1"}, tmp_path)
        ended.wait()
        return b""

    operator.answer = release_and_hang
    try:
        with waiting(HELD, "a") as waiter:
            assert waiter.wait(60) == 0
    finally:
        ended.set()

import fcntl
import os
import socket
import subprocess
import sys

import pytest

from railwright.lab.cluster import ClusterError, ensure_programs
from railwright.lab.cluster.programs import HELM, PROGRAMS, programs_directory


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("RAILWRIGHT_CACHE_DIR", str(tmp_path))
    programs_directory().mkdir(parents=True)
    return programs_directory()


def fill(directory, programs=PROGRAMS):
    for program in programs:
        (directory / program).touch()


def ensure_offline():
    """In a process of its own, whose proxy refuses every connection."""
    script = "from railwright.lab.cluster import ensure_programs; print(ensure_programs())"
    with socket.socket() as dead_proxy:
        dead_proxy.bind(("127.0.0.1", 0))
        environment = {
            "RAILWRIGHT_CACHE_DIR": os.environ["RAILWRIGHT_CACHE_DIR"],
            "HTTPS_PROXY": f"http://127.0.0.1:{dead_proxy.getsockname()[1]}",
        }
        return subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )


def test_the_cache_follows_xdg(tmp_path, monkeypatch):
    monkeypatch.delenv("RAILWRIGHT_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert programs_directory().is_relative_to(tmp_path / "railwright")


def test_a_full_cache_needs_no_network(directory):
    fill(directory)
    assert ensure_offline().stdout == f"{directory}\n"
    assert not programs_directory(HELM).parent.exists()


def test_an_interrupted_fetch_is_redone_and_a_failed_one_explained(directory):
    fill(directory, PROGRAMS[:2])
    (directory.with_name("staging") / "prefix").mkdir(parents=True)
    assert "Cannot fetch the control plane from conda-forge" in ensure_offline().stderr
    assert not directory.with_name("staging").exists()


def test_a_second_process_waits_for_the_first(directory):
    messages = []
    with directory.with_name("lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)

        def let_the_first_finish(message):
            messages.append(message)
            fill(directory)
            lock.close()

        assert ensure_programs(let_the_first_finish) == directory
    assert messages == ["Waiting for another process to fetch the control plane"]


def test_an_unusable_cache_comes_with_a_hint(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("RAILWRIGHT_CACHE_DIR", str(tmp_path / "file"))
    with pytest.raises(ClusterError, match="Set RAILWRIGHT_CACHE_DIR"):
        ensure_programs()

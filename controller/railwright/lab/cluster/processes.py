"""Child processes that cannot outlive this one."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from railwright.lab.cluster.errors import ClusterError

LOG_TAIL_LINES = 15
GO_MEMORY = {"GOGC": "400", "GOMEMLIMIT": "5GiB"}
"""Spends memory, up to a soft limit, to save a fifth of the API server's CPU time."""


class ProcessGroup:
    """Programs that run in one directory and log there.

    They have their own process group, so Ctrl-C in the terminal does not reach them. Its leader is
    a shell that kills the group when its standard input closes, which happens however this process
    ends. (A parent-death signal would fire when the starting *thread* ends.)
    """

    def __init__(self, programs: Path, directory: Path) -> None:
        self._programs = programs
        self._directory = directory
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self._leader = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )

    @property
    def pids(self) -> dict[str, int]:
        return {name: process.pid for name, process in self._running.items()}

    def start(self, name: str, flags: Mapping[str, object], command: Sequence[str] = ()) -> int:
        """Starts `command`, or by default the program `name`, and returns its process id."""
        program, *args = command or (name,)
        args += (f"--{key}={value}" for key, value in flags.items())
        with self._log(name).open("ab") as log:
            try:
                self._running[name] = subprocess.Popen(
                    [self._programs / program, *args],
                    cwd=self._directory,
                    # Do not inherit the environment: etcd would take settings from ETCD_*.
                    env={"TMPDIR": str(self._directory), **GO_MEMORY},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    process_group=self._leader.pid,
                )
            except OSError as error:
                raise ClusterError(f"Cannot run {name}: {error}") from error
        return self._running[name].pid

    def run(self, name: str, *args: str, input: str | None) -> subprocess.CompletedProcess[str]:
        """Runs a program to its end, in the caller's working directory."""
        return subprocess.run(
            [self._programs / name, *args],
            input=input or "",
            capture_output=True,
            text=True,
            process_group=self._leader.pid,
        )

    def kill(self, name: str) -> None:
        process = self._running.pop(name)
        process.kill()
        process.wait()

    def check(self) -> None:
        """Raises if a program has exited."""
        for name, process in self._running.items():
            if (status := process.poll()) is not None:
                raise self.failure(name, f"exited with status {status}")

    def failure(self, name: str, what_happened: str) -> ClusterError:
        log = self._log(name)
        tail = log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        return ClusterError("\n".join([f"{name} {what_happened}. The end of {log}:", *tail]))

    def close(self) -> None:
        """Kills everything. The state is disposable, and a graceful stop takes seconds."""
        for name in reversed(list(self._running)):
            self.kill(name)
        self._leader.communicate()

    def _log(self, name: str) -> Path:
        return self._directory / f"{name}.log"

"""The Linux kernel that the lab runs in: this machine's, in private namespaces, or a guest's."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from railwright.lab.packets.errors import LabError
from railwright.lab.packets.programs import NETWORKING, PATH, require

TIMEOUT_SECONDS = 120
PYTHON = Path(sys.executable).resolve()
_LOG_TAIL_LINES = 15

T = TypeVar("T")


class Kernel:
    """A thread-safe client of the server in `inside/`. The first call waits for it to boot."""

    def __init__(self, channel: socket.socket, log: IO[bytes], *, is_guest: bool) -> None:
        self.is_guest = is_guest
        """Only the guest is sure to have tunnels and Soft-RoCE."""
        self.shell: Callable[[], str] = str
        """Returns the command that opens a shell in the lab."""
        channel.settimeout(TIMEOUT_SECONDS)
        self._channel, self._answers, self._log = channel, channel.makefile("rb"), log
        self._lock = threading.Lock()
        self._has_booted = False

    def call(self, name: str, *arguments: object) -> Any:
        with self._lock:
            if not self._has_booted:
                self._answer()
                self._has_booted = True
            answer = self._answer(json.dumps([name, *arguments]).encode() + b"\n")
        if "error" in answer:
            raise LabError(f"The packet lab failed at {answer['error']}")
        return answer["result"]

    def run(self, namespace: str, *command: str, script: str = "") -> str:
        status, output = self.call("run", namespace, command, script)
        if status:
            failed = re.findall(r"Command failed -:(\d+)", output)
            lines = [output.strip(), *(script.splitlines()[int(n) - 1] for n in failed)]
            where = f"{' '.join(command)} failed in {namespace or 'the lab'}:"
            raise LabError("\n".join([where, *lines]))
        return str(output)

    def ip(self, namespace: str, commands: Iterable[str], *options: str) -> None:
        if script := "".join(f"{command}\n" for command in commands):
            self.run(namespace, "ip", *options, "-batch", "-", script=script)

    def nft(self, namespace: str, script: str) -> None:
        """Applies an nftables script as one atomic transaction."""
        if script:
            self.run(namespace, "nft", "--file", "-", script=script)

    def sysctl(self, namespace: str, settings: Mapping[str, object]) -> None:
        """Writes settings, named by their paths under /proc/sys/net."""
        if settings:
            self.call("sysctl", namespace, settings)

    def output(self) -> str:
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def _answer(self, request: bytes = b"") -> Any:
        try:
            self._channel.sendall(request)
            line = self._answers.readline()
        except OSError:
            line = b""
        if not line:
            # The cause comes before a panic's long trace.
            tail = self.output().partition("Call Trace:")[0].splitlines()[-_LOG_TAIL_LINES:]
            raise LabError("\n".join(["The packet lab stopped answering. It last said:", *tail]))
        return json.loads(line)


def wait_until(condition: Callable[[], T], what: str, pause: float = 0.05) -> T:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise LabError(f"The packet lab gave up waiting until {what}")
        time.sleep(pause)
    return result


def server_command(folder: Path) -> list[str]:
    """Returns the command that runs the `inside` package in this folder."""
    code = "import sys; sys.path += sys.argv[1:]; from inside.server import serve; serve()"
    return [str(PYTHON), "-I", "-S", "-B", "-c", code, str(folder)]


@contextmanager
def launched(
    command: Sequence[str], *, is_guest: bool, files: Sequence[int] = ()
) -> Iterator[tuple[Kernel, int]]:
    """Runs the server's command. It is killed when this process ends, even by SIGKILL."""
    with ExitStack() as stack:
        log = stack.enter_context(TemporaryFile())
        ours, theirs = map(stack.enter_context, socket.socketpair())
        leader = subprocess.Popen(
            ["/bin/sh", "-c", "read _; kill -s KILL 0"], stdin=subprocess.PIPE, process_group=0
        )
        stack.callback(leader.communicate)
        process = subprocess.Popen(
            command,
            stdin=theirs.fileno(),
            stdout=(log if is_guest else theirs).fileno(),
            stderr=log,
            env={"PATH": PATH},
            pass_fds=files,
            process_group=leader.pid,
        )
        stack.callback(process.wait)
        stack.callback(process.kill)
        theirs.close()
        yield Kernel(ours, log, is_guest=is_guest), process.pid


@contextmanager
def namespaces() -> Iterator[Kernel]:
    """Starts the lab in private namespaces, which the kernel removes when process 1 ends."""
    require(NETWORKING)
    if os.geteuid():
        raise LabError("Network namespaces need root; use sudo, or the guest, which needs none")
    private = ["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = ["unshare", *private, *server_command(Path(__file__).parent)]
    with launched(command, is_guest=False) as (kernel, pid):
        for folder in ("/run", "/var/tmp"):  # Where `ip netns` and FRR keep their files.
            kernel.run("", "mount", "--no-mtab", "-t", "tmpfs", "tmpfs", folder)
        kernel.shell = lambda: f"nsenter --all --target $(pgrep --parent {pid})"
        yield kernel

"""Runs programs, changes kernel settings and talks to FRR's terminals."""

import os
import socket
import subprocess
from ipaddress import ip_address
from itertools import count
from pathlib import Path

from .netns import entered

_MOST_GIDS = 64
_VTY_END = b"\0\0\0"


class Processes:
    def __init__(self) -> None:
        self._started: dict[int, subprocess.Popen[bytes]] = {}
        self._numbers = count()

    def run(self, namespace: str, command: list[str], script: str) -> tuple[int, str]:
        # nft must reopen its input, which in the guest it cannot do with a pipe.
        with os.fdopen(os.memfd_create("script"), "w+") as source, entered(namespace):
            source.write(script)
            source.seek(0)
            done = subprocess.run(command, stdin=source, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    def start(self, namespace: str, command: list[str]) -> int:
        number = next(self._numbers)
        with _log(number).open("wb") as log, entered(namespace):
            self._started[number] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return number

    def poll(self, number: int) -> tuple[int | None, str]:
        return self._started[number].poll(), _log(number).read_text(errors="replace")

    def stop(self, number: int) -> None:
        process = self._started.pop(number)
        process.kill()
        process.wait()
        _log(number).unlink()

    def read(self, namespace: str, paths: list[str]) -> list[str]:
        with entered(namespace):
            return [Path(path).read_text() for path in paths]

    def make_folder(self, path: str) -> None:
        """Makes a world-writable folder, since FRR's daemons write to it after dropping root."""
        Path(path).mkdir(parents=True)
        Path(path).chmod(0o777)

    def gid_index(self, device: str, address: str) -> str | None:
        wanted = ip_address(address if ":" in address else f"::ffff:{address}")
        for index in map(str, range(_MOST_GIDS)):
            gid = Path("/sys/class/infiniband", device, "ports/1/gids", index).read_text()
            if ip_address(gid.strip()) == wanted:
                return index
        return None

    def sysctl(self, namespace: str, settings: dict[str, object]) -> None:
        with entered(namespace):
            for name, value in settings.items():
                Path("/proc/sys/net", name).write_text(f"{value}\n")

    def keep_bridges_from_ip_chains(self, namespace: str) -> None:
        """Stops bridged frames entering IP chains, as they do if Docker has loaded br_netfilter."""
        with entered(namespace):
            for setting in Path("/proc/sys/net/bridge").glob("bridge-nf-call-*"):
                setting.write_text("0")

    def vty(self, path: str, commands: list[str]) -> list[tuple[int, str]] | None:
        """Returns each command's status and output, or None if the daemon is not listening.

        It speaks vtysh's protocol directly, since vtysh takes seconds to start under emulation.
        """
        with socket.socket(socket.AF_UNIX) as terminal:
            if terminal.connect_ex(path):
                return None
            return [_ask(terminal, command) for command in ["enable", *commands]][1:]


def _ask(terminal: socket.socket, command: str) -> tuple[int, str]:
    terminal.sendall(command.encode() + b"\0")
    answer = b""
    while answer[-4:-1] != _VTY_END:
        if not (more := terminal.recv(65536)):
            raise ConnectionError(f"FRR hung up on: {command}")
        answer += more
    return answer[-1], answer[:-4].decode(errors="replace")


def _log(number: int) -> Path:
    return Path(f"/run/process-{number}.log")

"""The state that one switch's shell sessions share."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from posixpath import dirname
from typing import Any, TypeVar

from railwright.lab.twin.gnmi.card import Card
from railwright.lab.twin.gnmi.faults import Faults

_T = TypeVar("_T")
MODELS = "/usr/local/yang-models"


@dataclass(frozen=True)
class Process:
    """The streams and privilege that a command runs with."""

    out: Callable[[str], object]
    err: Callable[[str], object]
    input: str = ""
    root: bool = False


class Machine:
    def __init__(self, card: Card, models: Mapping[str, bytes]) -> None:
        self._host = card.host
        self.switch, self.power = card.host.switch, card.power
        self.asics = {n: h.switch for n, h in card.namespaces.items() if h is not card.host}
        """A line card's ASICs, by namespace."""
        self.may_sudo = True
        self.runs_bgpd = True
        self.commands: list[list[str]] = []
        """The arguments of every command that has been run."""
        self.logins: list[str] = []
        """The method of every attempt to log in."""
        self.files = {f"{MODELS}/{name}": content for name, content in models.items()}
        self.folders = {"/tmp": 0o1777} | ({MODELS: 0o755} if models else {})
        """Each folder's permissions."""
        self.locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.placeholders: set[tuple[str, str]] = set()
        """The entries that hold SONiC's `NULL` field, and so survive the removal of all others."""
        self.tasks: set[asyncio.Task[Any]] = set()
        self.crashes: list[BaseException] = []

    @property
    def faults(self) -> Faults:
        return self._host.faults

    @property
    def patches(self) -> int:
        return sum(command[:2] == ["config", "apply-patch"] for command in self.commands)

    def read(self, path: str) -> bytes:
        if path == "/dev/null":
            return b""
        if path == "/etc/sonic/sonic_version.yml" and self.switch.build_version:
            return f"---\nbuild_version: '{self.switch.build_version}'\n".encode()
        if path not in self.files:
            raise FileNotFoundError(2, "No such file or directory", path)
        return self.files[path]

    def write(self, path: str, content: bytes) -> None:
        if dirname(path) not in self.folders:
            raise FileNotFoundError(2, "No such file or directory", path)
        self.files[path] = content

    def remove(self, path: str) -> None:
        self.folders.pop(path, None)
        for name in [name for name in self.files if path in (name, dirname(name))]:
            del self.files[name]

    def spawn(self, work: Coroutine[Any, Any, _T]) -> asyncio.Task[_T]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (crash := task.exception()):
            self.crashes.append(crash)

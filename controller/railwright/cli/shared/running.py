"""What every command shares: its input, its signals, and how it fails."""

import asyncio
import logging
import select
import signal
import sys
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import typer

from railwright.api.errors import InvalidInput
from railwright.api.fabric import Fabric
from railwright.cli.shared.output import err, print_json, progress, warn
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.executor.state_store import StateStore
from railwright.topology.inputs import Inputs, from_files

if TYPE_CHECKING:
    from railwright.k8s.client import KubeClient

_MOST_WARNINGS = 5


@dataclass(frozen=True)
class Source:
    """Files, or with none the cluster."""

    files: list[Path]
    kubeconfig: Path | None = None
    context: str | None = None

    @property
    def is_cluster(self) -> bool:
        return not self.files

    def connect(self) -> AbstractAsyncContextManager["KubeClient"]:
        from railwright.k8s.client import KubeClient

        return KubeClient.connect(self.kubeconfig, self.context)

    def client(self) -> AbstractAsyncContextManager["KubeClient | None"]:
        return self.connect() if self.is_cluster else nullcontext()

    @asynccontextmanager
    async def state_stores(
        self, state: StateStore
    ) -> AsyncIterator[Callable[[Fabric], StateStore]]:
        """Where each fabric's ledgers and histories are."""
        if not self.is_cluster:
            yield lambda _: state
            return
        from railwright.k8s.from_cluster import state_store_of

        async with self.connect() as client:
            yield lambda fabric: state_store_of(client, fabric, state)

    async def load(self) -> Inputs:
        """Refuses any fault, even in a derived intent."""
        inputs = await self._read()
        if inputs.tolerated:
            raise InvalidInput(inputs.tolerated)
        return inputs

    async def load_fabrics(self) -> Inputs:
        inputs = await self._read()
        inputs.require_fabric()
        for error in inputs.tolerated[:_MOST_WARNINGS]:
            warn(f"Going on despite {error}")
        if len(inputs.tolerated) > _MOST_WARNINGS:
            warn(f"`railwright validate --from-cluster` lists all {len(inputs.tolerated):,}.")
        return inputs

    async def _read(self) -> Inputs:
        with progress("Loading resources"):
            if self.files:
                return from_files(self.files)
            from railwright.k8s.from_cluster import from_cluster

            return await from_cluster(self.kubeconfig, self.context)


def run(command: Coroutine[Any, Any, bool], *, as_json: bool = False, serves: bool = False) -> None:
    """Runs a command that returns whether it succeeded. Stopping one that `serves` is success."""

    async def main() -> bool:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await command

    # A switch's text may hold characters that the terminal's encoding lacks.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    succeeded = False
    try:
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            succeeded = serves
            succeeded = asyncio.run(main())
    except* (UserError, OSError) as errors:
        succeeded = False
        if not _is_closed_stdout(error := _first(errors)):
            _report(error, as_json)
    except* MemoryError:
        succeeded = False
        _report(UserError("Out of memory; check the input's size, or raise the cap"), as_json)
    try:
        sys.stdout.flush()
    except OSError as failure:
        # Typer exits quietly on a closed pipe. Python reports any other failure when it exits.
        if _is_closed_stdout(failure):
            raise
    raise typer.Exit(0 if succeeded else 1)


def confirm(warning: str, *, yes: bool) -> None:
    """Returns only if the user agrees, or has said so with --yes."""
    warn(warning, "bold yellow")
    if yes:
        return
    err.print("Go ahead? [y/N] ", end="", markup=False)
    # The event loop's handler would put Ctrl-C off until the question had been answered.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        answer = sys.stdin.readline()
    finally:
        signal.signal(signal.SIGINT, handler)
    if answer.strip().lower() not in ("y", "yes"):
        raise UserError("Nothing was changed. Answer y, or give --yes.")


def log_to_stderr(level: int) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("railwright").setLevel(level)


def _first(errors: BaseException) -> BaseException:
    return _first(errors.exceptions[0]) if isinstance(errors, BaseExceptionGroup) else errors


def _is_closed_stdout(error: BaseException) -> bool:
    """Tells `railwright ... | head` from a broken connection, which raises the same error."""
    if not isinstance(error, BrokenPipeError):
        return False
    poller = select.poll()
    poller.register(sys.stdout, select.POLLERR | select.POLLHUP)
    return bool(poller.poll(0))


def _report(error: BaseException, as_json: bool) -> None:
    warn(error, "red")
    entries: list[dict[str, Any]] = [{"message": line} for line in str(error).splitlines()]
    if isinstance(error, InvalidInput):
        warn(f"{counted(len(error.errors), 'fault')}. Nothing was written.", "bold red")
        entries = [
            {
                "message": str(fault),
                "file": fault.file,
                "line": fault.line,
                "object": str(fault.ref or ""),
                "field": fault.field,
                "problem": fault.problem,
                "remedy": fault.hint,
            }
            for fault in error.errors
        ]
    if as_json:
        print_json({"ok": False, "errors": entries})

"""Runs a command: its signals, its errors and its exit status."""

import asyncio
import logging
import select
import signal
import sys
from contextlib import suppress
from io import TextIOWrapper
from typing import Any, cast

import typer

from railwright.api.errors import InvalidInput
from railwright.cli.shared.command import Command
from railwright.cli.shared.output import err, print_json, warn
from railwright.common.errors import UserError
from railwright.common.text import counted


def run(command: Command) -> None:
    """Runs the command, reports any error, and exits."""
    work = command.run()

    async def main() -> bool:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work

    # A switch's text may hold characters that the terminal's encoding lacks.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    succeeded = False
    try:
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            succeeded = command.runs_until_stopped
            succeeded = asyncio.run(main())
    except* (UserError, OSError) as errors:
        succeeded = False
        if not _is_closed_stdout(error := _first(errors)):
            _report(error, command.as_json)
    except* MemoryError:
        succeeded = False
        _report(
            UserError("Out of memory; check the input's size, or raise the cap"), command.as_json
        )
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

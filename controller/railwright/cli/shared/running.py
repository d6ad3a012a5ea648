"""Runs a command: its signals, its errors and its exit status."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO, cast

import typer

from railwright.api.errors import InvalidInput
from railwright.cli.shared.command import Command
from railwright.cli.shared.output import err, print_json, warn
from railwright.common.errors import UserError
from railwright.common.text import counted
from railwright.sonic import event_loop


def run(command: Command) -> None:
    """Runs the command, reports any error, and exits."""
    # Text from a switch may hold characters that the terminal's encoding lacks.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")
    if command.runs_until_stopped:
        raise typer.Exit(0 if _succeeds(command) else 1)
    # Lost output must not stop a command that is partway through writing to switches.
    stdout, stderr = _TolerantStream(sys.stdout), _TolerantStream(sys.stderr)
    with redirect_stdout(cast(TextIO, stdout)), redirect_stderr(cast(TextIO, stderr)):
        succeeded = _succeeds(command)
        stdout.flush()
        if stdout.error and not isinstance(stdout.error, BrokenPipeError):
            warn(f"Cannot write to standard output: {stdout.error.strerror}", "red")
    raise typer.Exit(0 if succeeded and not (stdout.error or stderr.error) else 1)


def _succeeds(command: Command) -> bool:
    work, succeeded = command.run(), False

    async def main() -> bool:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await work

    try:
        try:
            succeeded = event_loop.run(main())
        except (KeyboardInterrupt, asyncio.CancelledError):
            succeeded = command.runs_until_stopped
    except* (UserError, OSError) as errors:
        _report(_first(errors), command.as_json)
    except* MemoryError:
        error = UserError("Out of memory; check the input's size, or raise the cap")
        _report(error, command.as_json)
    return succeeded


class _TolerantStream:
    """Wraps an output stream. When a write fails, it keeps the error and discards all output."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, write: Callable[[], object]) -> None:
        try:
            write()
        except OSError as error:
            self.error = error
            # Python flushes the stream's buffer at exit, which would fail again.
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


def confirm(warning: str, *, yes: bool) -> None:
    """Raises UserError unless the user answers yes, or gave --yes."""
    warn(warning, "bold yellow")
    if yes:
        return
    err.print("Go ahead? [y/N] ", end="", markup=False)
    # The event loop's handler would delay Ctrl-C until the question is answered.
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


def _report(error: BaseException, as_json: bool) -> None:
    warn(error, "red")
    entries: list[dict[str, Any]] = [{"message": line} for line in str(error).splitlines()]
    if isinstance(error, InvalidInput):
        warn(f"{counted(len(error.errors), 'error')}. Nothing was written.", "bold red")
        entries = [
            {
                "message": str(each),
                "file": each.file,
                "line": each.line,
                "object": str(each.ref or ""),
                "field": each.field,
                "problem": each.problem,
                "remedy": each.hint,
            }
            for each in error.errors
        ]
    if as_json:
        print_json({"ok": False, "errors": entries})

"""Runs a local program, such as `docker`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from subprocess import PIPE, STDOUT
from typing import NamedTuple

from railwright.sonic.switch import SwitchError


class Output(NamedTuple):
    status: int
    text: str
    """Standard output and standard error together. They may contain secrets."""

    def __repr__(self) -> str:
        return f"Output({self.status})"


async def run_program(
    command: Sequence[str], seconds: float, *, given: bytes = b"", writes: bool = False
) -> Output:
    """Runs it in its own session, so that Ctrl-C spares it: the caller may need its result."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, start_new_session=True
        )
    except OSError as error:
        raise SwitchError(f"cannot run {command[0]} ({error.strerror}); install it") from None
    try:
        printed, _ = await asyncio.wait_for(process.communicate(given), seconds)
    except TimeoutError:
        raise SwitchError(f"{command[0]} did not end in time", may_land=writes) from None
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        status = await process.wait()
    return Output(status, printed.decode(errors="replace").strip())

"""Checks that a switch still accepts a login after its control-plane ACLs have changed.

caclmgrd does not block an established connection, so the check needs a new one. The connection that
sent the Set is kept open, to revert the Set if the check fails.
"""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace

from railwright.configdb.config import edited, lookup, missing
from railwright.executor.shared import Timing
from railwright.planner.model import Change
from railwright.planner.static.login_order import first_login_edits
from railwright.sonic.switch import SwitchClient, SwitchError

OpenConnection = Callable[[], AbstractAsyncContextManager[SwitchClient]]
"""Opens a new connection."""

_BUSY_SECONDS = 1.0
"""SONiC closes a gNMI connection after 5 idle seconds."""


async def prove_access(open_connection: OpenConnection, timing: Timing) -> None:
    try:
        async with asyncio.timeout(timing.login), open_connection() as client:
            await client.read_version()
    except TimeoutError:
        raise SwitchError(f"a new login got no answer in {timing.login:g} s") from None
    except SwitchError as error:
        raise SwitchError(f"a new login failed: {error}") from None


async def confirm_or_revert(
    change: Change, held: SwitchClient, open_connection: OpenConnection, timing: Timing
) -> None:
    done = asyncio.Event()
    keeping = asyncio.create_task(_keep_open(held, done))
    try:
        await asyncio.sleep(timing.control_plane)
        await prove_access(open_connection, timing)
    except SwitchError as error:
        done.set()
        await keeping
        await _revert(change, held, str(error))
        hint = "reach the switch from an address outside isolation.protectedPrefixes"
        raise SwitchError(f"{error}; the Set was reverted; {hint}") from None
    else:
        done.set()
        await keeping  # A client takes one call at a time.
    finally:
        keeping.cancel()


async def _keep_open(client: SwitchClient, done: asyncio.Event) -> None:
    while not done.is_set():
        with suppress(SwitchError):
            await client.read_version()
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), _BUSY_SECONDS)


async def _revert(change: Change, held: SwitchClient, why: str) -> None:
    before = {key: lookup(change.before, key) for key in change.edits}
    try:
        config = await held.read_config()
        while edits := first_login_edits(config, missing(config, before)):
            await held.write(replace(change, before=config, edits=edits).patch)
            config = edited(config, edits)
    except SwitchError as error:
        hint = "from its console, remove the CTRLPLANE tables whose names start with RW_"
        message = f"{why}; reverting the Set failed too: {error}; {hint}"
        raise SwitchError(message, may_land=error.may_land) from None

"""Trouble that a test can arrange for one switch, at any time."""

import asyncio
from dataclasses import dataclass, field


@dataclass
class Hold:
    """Stops one Set until it is released, whatever becomes of its client."""

    # None stops the Set on its way to the switch, where nothing shows that it exists.
    after_moves: int | None = None
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        self._released.set()

    async def stop(self) -> None:
        """The Set's side: announce that it has got here, and wait."""
        self.reached.set()
        await self._released.wait()


@dataclass
class Faults:
    # These last until they are changed.
    unreachable: bool = False
    read_only: bool = False
    # Databases, such as "STATE_DB", on which Redis fails the legacy reader and the shell.
    failing_databases: set[str] = field(default_factory=set)
    # Where clients seem to come from, as far as control-plane ACLs go.
    client_address: str = "192.0.2.1"
    # Subscriptions stay open and send nothing.
    silent: bool = False
    # Seconds from a move until orchagent catches up with all that has been written.
    programming_lag: float = 0.0

    # These are used up by the next Set.
    fail_next_after: int | None = None
    restart_next_after: int | None = None
    time_out_next: bool = False
    next_hold: Hold | None = None

    def hold_next(self, after_moves: int | None = None) -> Hold:
        """Holds the next Set before it arrives, or after some of its moves, or at most all."""
        self.next_hold = Hold(after_moves)
        return self.next_hold

"""Faults that a test can inject into one switch at any time."""

import asyncio
from dataclasses import dataclass, field


@dataclass
class Hold:
    """Pauses one Set until it is released, even if its client disconnects."""

    # None pauses the Set before it reaches the switch, so that the switch shows no sign of it.
    after_moves: int | None = None
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self) -> None:
        self._released.set()

    async def stop(self) -> None:
        """Called by the Set: signals `reached`, and waits to be released."""
        self.reached.set()
        await self._released.wait()


@dataclass
class Faults:
    # These last until they are changed.
    unreachable: bool = False
    read_only: bool = False
    # Databases, such as "STATE_DB", that fail when the legacy reader or the shell reads them.
    failing_databases: set[str] = field(default_factory=set)
    # The source address that control-plane ACLs see for every client.
    client_address: str = "192.0.2.1"
    # Subscriptions stay open and send nothing.
    silent: bool = False
    # Seconds from a move until orchagent catches up with all that has been written.
    programming_lag: float = 0.0

    # These apply only to the next Set.
    fail_next_after: int | None = None
    restart_next_after: int | None = None
    time_out_next: bool = False
    next_hold: Hold | None = None

    def hold_next(self, after_moves: int | None = None) -> Hold:
        """Pauses the next Set before it arrives, or after `after_moves` moves (at most all)."""
        self.next_hold = Hold(after_moves)
        return self.next_hold

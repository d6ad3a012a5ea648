"""Serialises writes to a line card's ASICs, because their Sets share one checkpoint file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from time import monotonic

from railwright.compiler.markers import tokens
from railwright.configdb.config import Config
from railwright.sonic.switch import SwitchError

PATIENCE_SECONDS = 60.0


class Card:
    """A lock on one line card, which an unfinished Set keeps after its call has failed.

    While a Set may still be applied, only its own ASIC may send, to rotate its fencing token. That
    lasts until the new token is read back, or until the longest possible Set would have ended.
    """

    def __init__(self, longest_set: float, patience: float = PATIENCE_SECONDS) -> None:
        self._longest_set, self._patience = longest_set, patience
        self._changed = asyncio.Event()
        self._holder = ""
        self._unfinished, self._unfinished_until = "", 0.0
        self._tokens: dict[str, set[int]] = {}

    @asynccontextmanager
    async def turn(self, asic: str) -> AsyncIterator[None]:
        """Holds the card. The wait can take minutes, so a writer takes it before planning a Set."""
        await self._wait(asic)
        self._holder = asic
        try:
            yield
        finally:
            self._holder = ""
            self._notify()

    @asynccontextmanager
    async def sending(self, asic: str) -> AsyncIterator[None]:
        async with nullcontext() if self._holder == asic else self.turn(asic):
            if self._is_blocked(asic):
                problem = f"a Set to {self._unfinished} of the same card may still be running"
                raise SwitchError(f"{problem}; see that Switch's status")
            may_land = True  # Cancelling a call does not stop its Set.
            try:
                yield
                self._unfinished, may_land = "", False
            except SwitchError as error:
                may_land = error.may_land
                raise
            finally:
                if may_land:
                    self._unfinished, self._unfinished_until = asic, monotonic() + self._longest_set

    def observe(self, asic: str, config: Config) -> None:
        now = set(tokens(config))
        if self._unfinished == asic and now - self._tokens.get(asic, now):
            self._unfinished = ""
            self._notify()
        self._tokens[asic] = now

    def _notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _is_blocked(self, asic: str) -> bool:
        return self._unfinished not in ("", asic) and monotonic() < self._unfinished_until

    async def _wait(self, asic: str) -> None:
        give_up = None
        while self._holder or self._is_blocked(asic):
            seconds = None
            if not self._holder:
                give_up = give_up or monotonic() + self._patience
                if monotonic() >= give_up:
                    return
                seconds = min(give_up, self._unfinished_until) - monotonic()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)

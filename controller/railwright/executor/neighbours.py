"""Clears one switch's stale ARP/ND entries, one at a time so that Sets can go in between."""

from collections.abc import Awaitable, Callable
from time import monotonic

from railwright.common.errors import UserError
from railwright.isolation.tenant_addresses import TenantAddresses


class NeighbourClearer:
    def __init__(
        self, addresses: TenantAddresses, clear: Callable[[str], Awaitable[None]], retry: float
    ) -> None:
        """An entry that is still there is tried again after `retry` seconds."""
        self._addresses = addresses
        self._clear = clear
        self._retry = retry
        self._tried: dict[str, float] = {}

    def due(self, stale: list[str]) -> list[str]:
        since = monotonic() - self._retry
        self._tried = {ip: at for ip, at in self._tried.items() if ip in stale and at > since}
        return [ip for ip in stale if ip not in self._tried]

    async def clear_first(self, due: list[str]) -> bool:
        """Clears one entry, and returns whether the round is over. A failure ends it too."""
        try:
            await self._clear(due[0])
        except UserError as error:
            self._addresses.note_clearing(str(error))
            tried = due
        else:
            self._addresses.note_clearing("")
            tried = due[:1]
        self._tried |= dict.fromkeys(tried, monotonic())
        return tried == due

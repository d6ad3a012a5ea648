"""Indexes the intents that wait by the switches that they wait for."""

from collections.abc import Iterable
from typing import NamedTuple

from railwright.planner.ports.tally import Tally
from railwright.planner.status.awaited import Awaited


class Woken(NamedTuple):
    unblocked: set[str]
    """The intents whose wait may be over."""
    nearer: set[str]
    """The intents that have yet to hear from another switch."""


class Waiters:
    def __init__(self) -> None:
        self._keys_on: Tally[str, str] = Tally()
        self._awaited: dict[str, Awaited] = {}
        self._unheard: dict[str, set[str]] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._awaited

    def add(self, key: str, awaited: Awaited) -> None:
        self.discard(key)
        self._awaited[key] = awaited
        self._unheard[key] = set(awaited.switches if awaited.needs_all else ())
        for switch in awaited.switches:
            self._keys_on.add(switch, key, 1)

    def discard(self, key: str) -> None:
        if key in self._awaited:
            del self._unheard[key]
            for switch in self._awaited.pop(key).switches:
                self._keys_on.add(switch, key, -1)

    def hear_from(self, switches: Iterable[str]) -> Woken:
        keys: set[str] = set()
        for switch in switches:
            for key in self._keys_on[switch]:
                self._unheard[key].discard(switch)
                keys.add(key)
        nearer = {key for key in keys if self._unheard[key]}
        return Woken(keys - nearer, nearer)

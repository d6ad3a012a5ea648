"""The test bench for one switch. It records every write, so that all can be undone."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import IPv4Network
from typing import Any

from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.compiler.markers import INERT
from railwright.configdb.config import Config, Edits, Key, entries, lookup, missing
from railwright.configdb.limits import Gcu
from railwright.configdb.patch import Op, patch
from railwright.configdb.static_routes import ROUTES
from railwright.lab.conformance.hosts import Hosts
from railwright.sonic.readings import read_interfaces
from railwright.sonic.switch import SwitchClient, SwitchError
from railwright.topology.addresses import AddressSet, subnet
from railwright.topology.identity import ADDRESSED, routed_subnets
from railwright.topology.lldp import LldpNeighbour
from railwright.topology.neighbours import Neighbour

SCRATCH = "RW_TEST_"
"""The name prefix of every entry that the suite creates. A VRF's has `Vrf` before it."""

_TOKEN, _NEXT_TOKEN = (Key("SCHEDULER", f"{SCRATCH}TOKEN_{n}") for n in (1, 2))
_BENCHMARKING = IPv4Network("198.18.0.0/16")
_POLL_SECONDS = 0.5


class Untrue(Exception):
    """The switch contradicted the assumption. The message says what was seen."""


class Skip(Exception):
    """The assumption cannot be tested here. The message says why."""


class Stopped(Exception):
    pass


@dataclass
class Bench:
    client: SwitchClient
    found: Config
    gcu: Gcu
    ports: Sequence[str]
    """The one or two ports that tests work on."""
    expendable: Collection[str]
    """The ports whose traffic may be affected, for example by editing a shared profile."""
    hosts: Hosts | None = None
    neighbours: Mapping[str, LldpNeighbour] = field(default_factory=dict)
    """The expected LLDP neighbour of each port: the far switch and its port's alias."""
    peers: Sequence[Neighbour] = ()
    """The switches with which this one should have BGP sessions."""
    timeout: float = 60.0
    """How many seconds to wait for the switch's daemons to follow CONFIG_DB."""
    stopping: bool = False
    config: Config = field(init=False)
    """The configuration as last read."""
    _touched: dict[Key, None] = field(default_factory=dict)
    _removed: set[str] = field(default_factory=set)
    _set_may_land: bool = False

    def __post_init__(self) -> None:
        self.config = self.found

    @property
    def port(self) -> str:
        return self.ports[0]

    @cached_property
    def network(self) -> IPv4Network:
        """A /24 in which the switch has no address, and which none of its rules matches."""
        used = [s for spans in routed_subnets(self.found, ADDRESSED).values() for s in spans]
        for _, rule in entries(self.found, "ACL_RULE"):
            with suppress(ValueError):
                used.append(subnet(str(rule.get("DST_IP"))))
        taken = AddressSet.of(used)
        for network in _BENCHMARKING.subnets(new_prefix=24):
            if not any(taken.within(subnet(str(network)))):
                return network
        raise Skip(f"its addresses and rules leave no /24 of {_BENCHMARKING} free")

    async def begin(self) -> None:
        """Writes the fencing token that each later Set carries, as Railwright's own Sets do."""
        await self._put({_TOKEN: INERT})

    async def write(self, edits: Edits) -> None:
        """Writes the edits as Railwright would, and raises Untrue if the Set fails."""
        await self.require(patch(self.config, edits))

    async def remove_interface(self, port: str) -> None:
        """Removes a port's interface and addresses, so that it can be added in another VRF."""
        self._removed.add(port)
        if edits := self._without_interfaces([port]):
            await self.write(edits)

    async def require(self, ops: Sequence[Op]) -> None:
        if refusal := await self.attempt(ops):
            raise Untrue(f"a Set of {listed(_keys(ops, self.config))} failed: {refusal}")

    async def attempt(self, ops: Sequence[Op]) -> str:
        """Sends a Set, and returns why the switch refused it, or "" if it succeeded."""
        self._stop_if_asked()
        return await self._send([*ops, Op("replace", _TOKEN, INERT)])

    async def soon(self, holds: Callable[[], Awaitable[Any]]) -> bool:
        deadline = time.monotonic() + self.timeout
        while not await holds():
            self._stop_if_asked()
            if time.monotonic() >= deadline:
                return False
            await asyncio.sleep(_POLL_SECONDS)
        return True

    async def until_none(self, problems: Callable[[], Awaitable[list[str]]]) -> list[str]:
        """Polls until there are no problems, and returns those that remain at the timeout."""

        async def solved() -> bool:
            return not await problems()

        return [] if await self.soon(solved) else await problems()

    async def settle(self) -> None:
        """Waits long enough for an unwanted effect to show."""
        await asyncio.sleep(self.timeout / 20)

    async def tidy(self) -> None:
        """Undoes one test's writes."""
        await self._restore([key for key in self._touched if key != _TOKEN])

    async def end(self) -> None:
        if self._set_may_land:
            # Patches run in order, so once the token is replaced an older one is over or will fail.
            await self._put({_TOKEN: None, _NEXT_TOKEN: INERT})
        self.config = await self.client.read_config()
        await self._restore(list(self._touched))

    def differences(self, expected: Config) -> list[Key]:
        keys = {key for config in (expected, self.config) for key, _ in entries(config)}
        return sorted(key for key in keys if lookup(expected, key) != lookup(self.config, key))

    async def _restore(self, keys: list[Key]) -> None:
        if self._removed:
            await self._leave_vrfs()
            self._removed = set()
        # If the GCU fails midway, a port that it took down stays down.
        keys = [*(Key("PORT", port) for port in self.ports), *keys]
        originals: Edits = {key: lookup(self.found, key) for key in keys}
        await self._put(originals, tolerant=True)
        # Retry one by one, since one refused entry fails the whole Set.
        for key in reversed(missing(self.config, originals)):
            await self._put({key: originals[key]}, tolerant=True)
        if left := missing(self.config, originals):
            raise UserError(f"it refuses to restore {listed(left, 12)}")

    async def _leave_vrfs(self) -> None:
        """SONiC ignores an edit of a port's VRF, so the port must leave before it is restored."""
        ports = self._removed
        routes: Edits = {
            key: lookup(self.found, key) for key in self._touched if key.table == ROUTES
        }
        await self._put(routes | self._without_interfaces(ports), tolerant=True)
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            found = await read_interfaces(self.client, routers=True)
            if found and ports.isdisjoint([*found.vrfs, *(found.routers or ())]):
                return
            await asyncio.sleep(_POLL_SECONDS)

    def _without_interfaces(self, ports: Collection[str]) -> Edits:
        return {key: None for key, _ in entries(self.config, "INTERFACE") if key.head in ports}

    async def _put(self, edits: Edits, *, tolerant: bool = False) -> None:
        """Writes without the token. The read-back decides: SONiC can fail a Set that it made."""
        refusal = await self._send(ops) if (ops := patch(self.config, edits)) else ""
        if refusal and missing(self.config, edits) and not tolerant:
            raise UserError(f"it accepts no Set: {refusal}")

    async def _send(self, ops: Sequence[Op]) -> str:
        self._touched |= dict.fromkeys(_keys(ops, self.config))
        refusal = ""
        try:
            await self.client.write(ops)
        except SwitchError as error:
            if error.may_land:
                self._set_may_land = True
                raise
            refusal = str(error)
        self.config = await self.client.read_config()
        return refusal

    def _stop_if_asked(self) -> None:
        if self.stopping:
            raise Stopped


def _keys(ops: Sequence[Op], config: Config) -> list[Key]:
    keys = (
        Key(op.path[0], name)
        for op in ops
        for name in op.path[1:2] or [*config.get(op.path[0], ()), *(op.value or ())]
    )
    return list(dict.fromkeys(keys))

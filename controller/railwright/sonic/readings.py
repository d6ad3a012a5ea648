"""Reads a switch's limits, health, neighbours and rule counters from its other databases."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from typing import TypeVar

from railwright.configdb.config import Config, Entry, Key, Table, whole
from railwright.configdb.facts import Facts, Health, Interfaces
from railwright.isolation.backends import BACKEND
from railwright.isolation.names import isolation_rules
from railwright.sonic.router_interfaces import read_routers
from railwright.sonic.sessions import read_sessions
from railwright.sonic.switch import Denied, SwitchClient, SwitchError
from railwright.topology.lldp import LldpNeighbour, NeighbourByPort
from railwright.topology.neighbours import Neighbour

_T = TypeVar("_T")
_UNPRINTABLE = re.compile("[^ -~]")
_ADDRESS_SUBTYPES = ("3", "4")
"""The LLDP port ID subtypes for a MAC address and for a network address."""


async def read_facts(client: SwitchClient, config: Config) -> Facts:
    """Reads the switch's version and limits. Facts from a denied database are left unknown."""
    version, capabilities, limits, (counted, capacity) = await asyncio.gather(
        client.read_version(),
        _unless_denied(lambda: client.read_entry("STATE_DB", "SWITCH_CAPABILITY", "switch")),
        _unless_denied(lambda: client.read_table("STATE_DB", "BUFFER_MAX_PARAM_TABLE")),
        _rules_in_asic(client, config),
    )
    headroom = {port: whole(e.get("max_headroom_size")) for port, e in (limits or {}).items()}
    return Facts(
        version=version,
        capabilities={name: str(value) for name, value in (capabilities or {}).items()},
        rule_capacity=capacity,
        most_headroom={port: size for port, size in headroom.items() if size},
        counted=counted,
    )


async def read_health(
    client: SwitchClient, config: Config, neighbours: Sequence[Neighbour] = ()
) -> Health:
    """Reads which links and sessions are up.

    A denied read raises, because an empty baseline would pass every later health check.
    """
    links = _having(await client.read_table("APPL_DB", "PORT_TABLE"), "oper_status", "up")
    if "PORTCHANNEL" in config:  # LACP can fail over ports that are up.
        links |= _having(await client.read_table("APPL_DB", "LAG_TABLE"), "oper_status", "up")
    sessions = await read_sessions(client, config, links, neighbours)
    return Health(links, sessions.up, unseen=sessions.unseen)


async def read_interfaces(client: SwitchClient, routers: bool = False) -> Interfaces | None:
    """Reads the programmed VRFs, addresses and ARP/ND entries, or None if a database is denied.

    With `routers` it reads the ASIC's router interfaces too. They stay None if that fails.
    """
    try:
        # STATE_DB first. An address that is in neither answer then cannot gain a neighbour later,
        # and an interface that is in neither has left the ASIC.
        state = await client.read_table("STATE_DB", "INTERFACE_TABLE")
        vrfs = {name: str(entry["vrf"]) for name, entry in state.items() if "vrf" in entry}
        neighbours, in_asic = await asyncio.gather(
            client.read_table("APPL_DB", "NEIGH_TABLE"), _routers_if(routers, client, vrfs)
        )
    except Denied:
        return None
    # A chassis copies every other ASIC's neighbours to the inband port. They go with the originals.
    places = (key.partition(":") for key in neighbours if not key.startswith("Ethernet-IB"))
    heard = frozenset((interface, ip) for interface, _, ip in places)
    return Interfaces(_having(state, "state", "ok"), heard, vrfs, in_asic)


async def _routers_if(
    is_wanted: bool, client: SwitchClient, known: Collection[str]
) -> dict[str, str] | None:
    try:
        return await read_routers(client, known) if is_wanted else None
    except SwitchError:
        return None


async def read_lldp(client: SwitchClient) -> NeighbourByPort:
    """Reads each port's LLDP neighbour. LLDP is optional, so a failed read returns none."""
    try:
        table = await client.read_table("APPL_DB", "LLDP_ENTRY_TABLE")
    except SwitchError:
        return {}
    return {port: _lldp_neighbour(entry) for port, entry in table.items()}


def _lldp_neighbour(entry: Entry) -> LldpNeighbour:
    def remote(field: str) -> str:
        return _UNPRINTABLE.sub("?", str(entry.get(f"lldp_rem_{field}", "")).strip()[:253])

    # By default lldpd sends a MAC address as the id, and the interface's name as the description.
    is_address = remote("port_id_subtype") in _ADDRESS_SUBTYPES
    return LldpNeighbour(remote("sys_name"), remote("port_desc" if is_address else "port_id")[:64])


async def read_hits(client: SwitchClient, rules: Iterable[str]) -> dict[str, int] | None:
    """Returns the packets counted by each `table|rule`, or None if ACL counters are off.

    A rule is left out until it is in the ASIC and its counter has been polled.
    """
    # The setting is read too, because counters that were turned off keep their last values.
    polling, ids = await asyncio.gather(
        client.read_entry("CONFIG_DB", "FLEX_COUNTER_TABLE", "ACL"), _counter_ids(client)
    )
    if polling.get("FLEX_COUNTER_STATUS") != "enable":
        return None
    counted = [rule for rule in rules if rule in ids]
    counters = await asyncio.gather(
        *(client.read_entry("COUNTERS_DB", "COUNTERS", ids[rule]) for rule in counted)
    )
    hits = (whole(counter.get("SAI_ACL_COUNTER_ATTR_PACKETS")) for counter in counters)
    return {rule: n for rule, n in zip(counted, hits, strict=True) if n is not None}


async def _rules_in_asic(
    client: SwitchClient, config: Config
) -> tuple[frozenset[str] | None, int | None]:
    """Returns the isolation rules that have a counter, and how many their tables could hold."""
    rules = [*isolation_rules(config)]
    ids = await _unless_denied(lambda: _counter_ids(client)) if rules else None
    if ids is None:
        return None, None
    counted = frozenset(key.name for key, _ in rules if key.name in ids)
    return counted, await _unless_denied(lambda: _rule_capacity(client, rules, ids))


async def _rule_capacity(
    client: SwitchClient, rules: list[tuple[Key, Entry]], ids: dict[str, str]
) -> int | None:
    """Returns the entries in use, plus the least free space in any table that has permit rules."""
    # Use each table's lowest rule: it is a deny rule, which will not go between two reads.
    rules.sort(key=lambda pair: whole(pair[1].get("PRIORITY")) or 0, reverse=True)
    counters = {key.head: ids[key.name] for key, _ in rules if key.name in ids}
    found = await asyncio.gather(*(_table_usage(client, oid) for oid in counters.values()))
    usage = {table: counts for table, counts in zip(counters, found, strict=True) if counts}
    growing = {key.head for key, rule in rules if BACKEND.grows_with_jobs(rule)}
    room = min((free for table, (_, free) in usage.items() if table in growing), default=None)
    return None if room is None else room + sum(used for used, _ in usage.values())


async def _table_usage(client: SwitchClient, counter_id: str) -> tuple[int, int] | None:
    """Returns a table's used and free entries. CRM names it by ASIC ID, found through a counter."""
    key = f"SAI_OBJECT_TYPE_ACL_COUNTER:{counter_id}"
    counter = await client.read_entry("ASIC_DB", "ASIC_STATE", key)
    table_id = str(counter.get("SAI_ACL_COUNTER_ATTR_TABLE_ID", "")).removeprefix("oid:")
    if not table_id:
        return None
    stats = await client.read_entry("COUNTERS_DB", "CRM", f"ACL_TABLE_STATS:{table_id}")
    used, available = (whole(stats.get(f"crm_stats_acl_entry_{n}")) for n in ("used", "available"))
    return None if used is None or available is None else (used, available)


async def _counter_ids(client: SwitchClient) -> dict[str, str]:
    """Returns counter IDs by `table|rule`. The gNMI server's own path misses newer rules."""
    ids = await client.read_entry("COUNTERS_DB", "ACL_COUNTER_RULE_MAP")
    return {rule.replace(":", "|", 1): str(oid) for rule, oid in ids.items()}


async def _unless_denied(read: Callable[[], Awaitable[_T]]) -> _T | None:
    try:
        return await read()
    except Denied:
        return None


def _having(table: Table, field: str, value: str) -> frozenset[str]:
    return frozenset(name for name, entry in table.items() if entry.get(field) == value)

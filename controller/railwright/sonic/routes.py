"""Reads the next hops of a switch's BGP routes from APPL_DB, as fpmsyncd writes it."""

from collections.abc import Iterable
from typing import NamedTuple

from railwright.configdb.config import Table, whole
from railwright.sonic.switch import SURE_KEYS, Denied, SwitchClient, TooLarge
from railwright.topology.addresses import Span, host_part, spans_in

MOST_ROUTES = 2000
"""A larger route table is never read whole, because that would block the switch's Redis."""

_BGP = ("bgp", "0xba")
"""fpmsyncd writes the protocol's number if it cannot find its name."""


class NextHop(NamedTuple):
    address: Span
    interface: str


def route_key(prefix: Span) -> str:
    """Returns the prefix's key in ROUTE_TABLE, where a host route has no prefix length."""
    return host_part(str(prefix)) if prefix.size == 1 else str(prefix)


async def next_hops_to(client: SwitchClient, prefixes: Iterable[Span]) -> set[NextHop]:
    keys = set(map(route_key, prefixes))
    return await _next_hops(client, await _read(client, "ROUTE_TABLE", keys))


async def all_next_hops(client: SwitchClient) -> set[NextHop] | None:
    """Reads every BGP route's next hops. Returns None unless CRM shows that the table is small."""
    try:
        usage = await client.read_entry("COUNTERS_DB", "CRM", "STATS")
        four, six = (whole(usage.get(f"crm_stats_ipv{n}_route_used")) for n in (4, 6))
        if four is None or six is None or four + six > MOST_ROUTES:
            return None
        return await _next_hops(client, await client.read_table("APPL_DB", "ROUTE_TABLE"))
    except (Denied, TooLarge):
        return None


async def _next_hops(client: SwitchClient, routes: Table) -> set[NextHop]:
    learnt = [route for route in routes.values() if route.get("protocol") in _BGP]
    ids = {str(group) for route in learnt if (group := route.get("nexthop_group"))}
    groups = await _read(client, "NEXTHOP_GROUP_TABLE", ids)
    lists = {(str(e.get("nexthop")), str(e.get("ifname"))) for e in (*learnt, *groups.values())}
    return {
        NextHop(span, interface)
        for addresses, interfaces in lists
        for address, interface in zip(addresses.split(","), interfaces.split(","), strict=False)
        for span in spans_in([address])
    }


async def _read(client: SwitchClient, table: str, keys: Iterable[str]) -> Table:
    names = sorted(keys)
    batches = [names[n : n + SURE_KEYS] for n in range(0, len(names), SURE_KEYS)]
    return await client.read_keys("APPL_DB", table, batches) if names else {}

"""Samples a switch's counters by object ID, through any client.

The gNMI server's paths by port name are not used. It keys them by alias, resolves them with name
maps that it never reads again, refuses them for a line card's ASIC, and has different ones in each
release. The tables behind them have none of those problems.
"""

import asyncio
from collections.abc import Collection, Iterable
from time import monotonic

from railwright.counters import sample
from railwright.counters.sample import COUNTERS, NAME_MAPS, WATERMARKS, Sample, Tables
from railwright.sonic.switch import SwitchClient, TooLarge

DATABASE = "COUNTERS_DB"


async def take_sample(
    client: SwitchClient, ports: Collection[str], *, watermarks: Iterable[int] = ()
) -> Sample:
    """Reads the ports' counters, and the buffer watermarks of the priorities in `watermarks`."""
    maps = await asyncio.gather(*(client.read_entry(DATABASE, name) for name in NAME_MAPS))
    tables: Tables = dict(zip(NAME_MAPS, maps, strict=True))
    at = monotonic()
    try:
        counters = await client.read_table(DATABASE, COUNTERS)
    except TooLarge:
        at = monotonic()
        counters = await client.read_keys(DATABASE, COUNTERS, sample.counter_ids(tables, ports))
    ids = sample.buffer_ids(tables, ports, watermarks)
    peaks = await client.read_keys(DATABASE, WATERMARKS, ids) if any(ids) else {}
    return sample.sample_of({**tables, COUNTERS: counters, WATERMARKS: peaks}, ports, at)

"""The floor: a lower bound on gate time, from replaying the operator's requests with no logic."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import groupby

from railwright.api.switch import Management
from railwright.sonic.channel import open_channel

_SECONDS = 600


@asynccontextmanager
async def replaying(site, calls):
    """Yields a function that sends each switch's requests, without decoding the answers."""
    async with AsyncExitStack() as stack:
        channels = {}
        for switch in calls:
            place = Management.model_validate(site.switches[switch]["management"])
            channel = await open_channel(place, site.credentials, _SECONDS)
            channels[switch] = await stack.enter_async_context(channel)

        async def to_one(switch):
            for method, run in groupby(calls[switch], key=lambda call: call[0]):
                send = channels[switch].unary_unary(f"/gnmi.gNMI/{method}")
                sent = (send(request, timeout=_SECONDS) for _, request in run)
                # A Get of an empty table fails, for the operator too.
                await asyncio.gather(*sent, return_exceptions=method == "Get")

        yield lambda: asyncio.gather(*map(to_one, calls))

"""Runs the simulated switches in their own process, and each function here on its event loop."""

import asyncio
import threading
from contextlib import AsyncExitStack, asynccontextmanager
from functools import wraps
from types import SimpleNamespace

from bench.scale.apart import new_process
from bench.scale.fabrics import FABRIC
from railwright.lab.twin.config import diff
from railwright.lab.twin.gnmi.service import Service
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.render import render
from railwright.topology.inputs import from_files

_here = SimpleNamespace(loop=None, stack=AsyncExitStack(), server=None, calls=None, saved={})


@asynccontextmanager
async def twins_apart():
    """Yields a function that calls one of this module's functions in that process."""
    with new_process() as process:

        async def call(work, *arguments):
            return await asyncio.wrap_future(process.submit(_on_the_loop, work, *arguments))

        try:
            yield call
        finally:
            await call(_stop)


def _on_the_loop(work, *arguments):
    if not _here.loop:
        _here.loop = asyncio.new_event_loop()
        threading.Thread(target=_here.loop.run_forever, daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work(*arguments), _here.loop).result()


async def start(paths):
    """Boots the switches with the intents' rules, and returns manifests that point at them."""
    for method in ("Get", "Set"):
        setattr(Service, method, _recorded(getattr(Service, method)))
    inputs = from_files(paths)
    configs = dict(render(inputs.topologies[FABRIC], inputs.claims[FABRIC]))
    twins = await _here.stack.enter_async_context(running_twins(inputs, configs))
    _here.server = twins.server
    return twins.manifests


async def _stop():
    await _here.stack.aclose()


def _recorded(method):
    @wraps(method)
    async def record(service, request, context):
        if _here.calls is not None:
            calls = _here.calls.setdefault(service._card.host.switch.name, [])
            calls.append((method.__name__, request.SerializeToString()))
        return await method(service, request, context)

    return record


async def record():
    _here.calls = {}


async def recorded():
    """Returns each switch's requests since `record`, in order."""
    calls, _here.calls = _here.calls, None
    return calls


async def counts():
    """Returns each switch's numbers of Sets, moves and port flaps."""
    return {n: (s.sets, s.moves, len(s.flaps)) for n, s in _here.server.switches.items()}


async def set_delays(on):
    for card in _here.server.cards.values():
        card.host._time_scale = float(on)


async def save():
    _here.saved = {name: switch.config for name, switch in _here.server.switches.items()}


async def restore():
    for name, switch in _here.server.switches.items():
        for (table, key), entry in diff(switch.config, _here.saved[name]).items():
            switch.load(table, key, entry)


async def differences():
    """Returns each switch's changes since `save`, without rule names, which vary by writer."""
    return {
        name: sorted(
            str((table, "" if table == "ACL_RULE" else key, entry and sorted(entry.items())))
            for (table, key), entry in changes.items()
        )
        for name, switch in _here.server.switches.items()
        if (changes := diff(_here.saved[name], switch.config))
    }

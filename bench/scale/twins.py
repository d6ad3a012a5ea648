"""Runs the simulated switches in their own process, and each function here on its event loop."""

import asyncio
import gc
import json
import os
import signal
import threading
from contextlib import asynccontextmanager, suppress
from functools import wraps
from types import SimpleNamespace

from bench.scale.apart import new_process
from bench.scale.fabrics import FABRIC
from railwright.counters.sample import COUNTERS, WATERMARKS
from railwright.lab.twin import TwinServer
from railwright.lab.twin.config import diff
from railwright.lab.twin.gnmi.service import Service
from railwright.lab.twin_fabric.boot import manifests_for, mutual_tls, plug_in, twin_of
from railwright.planner.render import render
from railwright.sonic.event_loop import EventLoop
from railwright.topology.inputs import from_files
from railwright.topology.locality import Locality

_here = SimpleNamespace(loop=None, calls=None)


@asynccontextmanager
async def twins_apart():
    """Yields a function that calls one of this module's functions in that process, and its id."""
    with new_process() as process:

        async def call(work, *arguments):
            return await asyncio.wrap_future(process.submit(_on_the_loop, work, *arguments))

        its_pid = await call(_pid)
        try:
            yield call, its_pid
        finally:
            # Stopping thousands of servers in turn would take long.
            with suppress(ProcessLookupError):
                os.kill(its_pid, signal.SIGKILL)


def _on_the_loop(work, *arguments):
    if not _here.loop:
        _here.loop = EventLoop()
        threading.Thread(target=_here.loop.run_forever, daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work(*arguments), _here.loop).result()


async def _pid():
    return os.getpid()


async def listen(paths):
    """Serves switches with no configuration, and returns manifests that point at them.

    Those are a Secret followed by the other resources, and apart from them each Switch by its name.
    There are no SSH servers: the operator needs none here, and each would take a file descriptor.
    A switch's SSH port is its gNMI port, so that a stray login reaches nothing else.
    """
    for method in ("Get", "Set"):
        setattr(Service, method, _recorded(getattr(Service, method)))
    _here.inputs = inputs = from_files(paths)
    topology = inputs.topologies[FABRIC]
    security, login = mutual_tls()
    switches = [twin_of(topology, name, {}) for name in topology.switches]
    _here.server = await TwinServer(switches, security=security).__aenter__()
    others, specs = [], {}
    for manifest in manifests_for(inputs, login, _here.server.ports, _here.server.ports):
        if manifest["kind"] == "Switch":
            specs[manifest["metadata"]["name"]] = json.dumps(manifest)  # Text takes less memory.
        else:
            others.append(manifest)
    return others, specs


async def node_labels():
    """Returns the labels that the operator would give each Node. Call it before `boot`."""
    topology = _here.inputs.topologies[FABRIC]
    locality = Locality(topology)
    return {node: locality.labels(node) for node in topology.nodes}


async def boot():
    """Boots the switches with the intents' rules.

    A simulated switch's first read of routes, and its first Set, cost far more than later ones.
    That work is done ahead, since on one event loop it would make the other switches seem silent.
    """
    inputs, _here.inputs = _here.inputs, None
    topology, switches = inputs.topologies[FABRIC], _here.server.switches
    for name, config in render(topology, inputs.claims[FABRIC]):
        switches[name].saved = config
        switches[name].restart()
    plug_in([topology], switches.values())
    for switch in switches.values():
        switch.read_table("APPL_DB", "ROUTE_TABLE", ())
    del inputs, topology
    gc.collect()
    gc.freeze()  # A full collection would stall every switch at once, for seconds.
    _here.validating = asyncio.create_task(_validate(switches.values()))


async def _validate(switches):
    """Has each switch validate all of its configuration, while the operator is still loading."""
    for switch in switches:
        if not switch.sets:
            switch.apply_patch([])
        await asyncio.sleep(0)


def _recorded(method):
    @wraps(method)
    async def record(service, request, context):
        if _here.calls is not None and not _is_for_telemetry(request):
            calls = _here.calls.setdefault(service._card.host.switch.name, [])
            calls.append((method.__name__, request.SerializeToString()))
        return await method(service, request, context)

    return record


def _is_for_telemetry(request):
    paths = getattr(request, "path", ())
    return any(path.elem[0].name in (COUNTERS, WATERMARKS) for path in paths[:1])


async def record():
    _here.calls = {}


async def count_called():
    return len(_here.calls)


async def recorded():
    """Returns each switch's requests since `record`, in order, except those for counters."""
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
    """Returns the changes since `save`, for each switch that has any."""
    switches = _here.server.switches.items()
    changed = ((name, s.config) for name, s in switches if s.config is not _here.saved[name])
    return {name: found for name, config in changed if (found := diff(_here.saved[name], config))}

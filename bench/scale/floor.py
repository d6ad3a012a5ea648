"""The floor: the fewest requests that start a job, prepared beforehand and sent with no logic.

Each leaf gets one Set, then a Get of the tables that it changed, then a Get of their state. Each
pod then gets one patch. Only the change is taken from the operator, and none of its requests.
"""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager

from pygnmi.spec.v080 import gnmi_pb2 as gnmi

from bench.scale.fabrics import FABRIC
from bench.scale.jobs import POD_METADATA
from railwright.api.switch import Management
from railwright.executor.fan_out import map_bounded
from railwright.k8s.work_queue import CONCURRENT_REQUESTS
from railwright.operator.sources.pods import release_patch
from railwright.sonic.channel import open_channel

SECONDS = 600
_NAMESPACE = "kube-system"
"""Its pods skip the webhook, and so can be created with no operator."""
_NATIVE = gnmi.Path(origin="sonic-db", elem=[{"name": "CONFIG_DB"}, {"name": "localhost"}])


async def gate_seconds(site, nodes, changes, pod):
    """Makes each switch's changes, and releases a job of pods like `pod`."""
    jobs, job = site.jobs, next(site.names)
    marks = {
        part: {k: v for k, v in pod["metadata"][part].items() if "railwright" in k}
        for part in ("labels", "annotations")
    }
    await jobs.create(_NAMESPACE, job, len(nodes), marks, like=pod["spec"])
    requests = {switch: _requests(entries) for switch, entries in changes.items()}
    patches = {pod.name: release_patch(pod.uid, FABRIC) for pod in jobs.pods[job].values()}

    async def release(name):
        await site.client.patch(POD_METADATA, name, patches[name], _NAMESPACE)

    async with channels_to(site, changes) as channels:

        async def configure(switch):
            for method, request in requests[switch]:
                await channels[switch].unary_unary(method)(request, timeout=SECONDS)

        await asyncio.gather(*(channel.channel_ready() for channel in channels.values()))
        await asyncio.sleep(1)
        await jobs.bind(_NAMESPACE, job, nodes)
        await asyncio.gather(*map(configure, changes))
        await map_bounded(release, patches, CONCURRENT_REQUESTS)
        await jobs.released(job)
    await jobs.end(_NAMESPACE, job)
    await jobs.until(job, lambda pods: not pods)
    return jobs.gate_seconds(job)


@asynccontextmanager
async def channels_to(site, switches):
    """Yields a channel to each switch. It connects when it is first used."""
    async with AsyncExitStack() as stack:
        channels = {}
        for switch in switches:
            place = Management.model_validate(site.spec_of(switch)["management"])
            channel = await open_channel(place, site.credentials, SECONDS)
            channels[switch] = await stack.enter_async_context(channel)
        yield channels


def _requests(changes):
    change = gnmi.SetRequest(prefix=_NATIVE)
    for (table, key), entry in changes.items():
        value = gnmi.TypedValue(json_ietf_val=json.dumps(entry).encode())
        change.update.add(path=_path(table, key.replace("/", "~1")), val=value)
    tables = sorted({table for table, _ in changes})
    config = _get(_NATIVE, tables)
    state = _get(gnmi.Path(target="STATE_DB"), (f"{table}_TABLE" for table in tables))
    calls = (("Set", change), ("Get", config), ("Get", state))
    return [(f"/gnmi.gNMI/{method}", request.SerializeToString()) for method, request in calls]


def _get(prefix, tables):
    return gnmi.GetRequest(prefix=prefix, path=map(_path, tables), encoding=gnmi.JSON_IETF)


def _path(*names):
    return gnmi.Path(elem=[{"name": name} for name in names])

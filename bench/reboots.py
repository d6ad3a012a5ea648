"""Measure what keepalives cost, and how long a rebooted leaf keeps its outdated rules.

The real writers, with their default timing, drive simulated switches in another process.
"""

import argparse
import asyncio
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.executor.executor import Executor
from railwright.executor.fabric_reads import connections_to
from railwright.executor.shared import Timing
from railwright.lab.twin_fabric.boot import running_twins
from railwright.planner.planner import Planner
from railwright.topology.inputs import from_files
from tests.executor.lab import MemoryStateStore
from tests.fabrics import clos, intent, load, rendered, write

LEAF = "leaf-0-0"
NODE_2 = "10.128.0.5"
JOBS = [intent("red/a", [0, 1]), intent("blue/b", [2, 3])]
WATCH_SECONDS = 20


def fabric(switches, protocol):
    documents = clos(4 * switches, rails=1, per_leaf=4, spines=0)
    for document in documents:
        if document["kind"] == "Switch":
            document["spec"]["management"]["protocol"] = protocol
    return documents


async def reboot(server, older, power_cut):
    """Returns the seconds from boot until node 3 can reach node 2 and node 0 cannot."""
    await server.reboot(LEAF, older, away=random.uniform(9, 11), power_cut=power_cut)
    began = time.monotonic()
    send = server.switches[LEAF].send
    while send("Ethernet0", NODE_2) or not send("Ethernet12", NODE_2):
        await asyncio.sleep(0.01)
    return time.monotonic() - began


def serve(pipe, switches, protocol):
    async def until_told():
        inputs = load(fabric(switches, protocol))
        older = rendered([*fabric(1, protocol), intent("red/a", [0, 1, 2])])[LEAF]
        async with running_twins(inputs) as twins:
            pipe.send(twins.manifests)
            while (power_cut := await asyncio.to_thread(pipe.recv)) is not None:
                pipe.send(await reboot(twins.server, older, power_cut))

    asyncio.run(until_told())


async def share_of_a_core():
    cpu = time.process_time()
    await asyncio.sleep(WATCH_SECONDS)
    return (time.process_time() - cpu) / WATCH_SECONDS


async def measure(inputs, pipe, server, reboots):
    topology = inputs.topologies["f"]
    planner = Planner(topology)
    planner.set_claims(inputs.claims["f"])
    # With no periodic reads, only the keepalives are measured.
    timing, connections = Timing(reread=9999), connections_to(topology, inputs)
    rollout = Executor(planner, connections, MemoryStateStore(), lambda _: None, timing=timing)
    await rollout.converge()
    running = asyncio.create_task(rollout.run())
    await asyncio.sleep(WATCH_SECONDS)
    print(f"At rest: {await share_of_a_core():.1%} of a core")
    print(f"Unknown: {sum(bool(view.read_error) for view in planner.views.values())}")
    for what, power_cut in (("reboot", False), ("power cut", True)):
        seconds = []
        for _ in range(reboots):
            pipe.send(power_cut)
            seconds.append(await asyncio.to_thread(pipe.recv))
            await asyncio.sleep(1)
        print(f"After a {what}: {statistics.median(seconds):.2f} s, {max(seconds):.2f} at most")
    pipe.send(None)
    await asyncio.to_thread(server.join)
    await asyncio.sleep(WATCH_SECONDS)
    print(f"With every switch unreachable: {await share_of_a_core():.1%} of a core")
    running.cancel()
    await asyncio.wait([running])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--switches", type=int, default=640)
    parser.add_argument("--protocol", choices=("Gnmi", "Ssh"), default="Gnmi")
    parser.add_argument("--reboots", type=int, default=5, help="Of each kind")
    given = parser.parse_args()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(
        target=serve, args=(theirs, given.switches, given.protocol), daemon=True
    )
    server.start()
    with tempfile.TemporaryDirectory() as folder:
        inputs = from_files([write(Path(folder, "twins.yaml"), [*ours.recv(), *JOBS])])
    asyncio.run(measure(inputs, ours, server, given.reboots))


if __name__ == "__main__":
    main()

"""Measure what following a fabric's counters costs the operator.

The real Monitor follows a designed fabric, full of jobs, over gRPC on loopback. Another process
answers for every switch with tables of a real switch's size, in which every port is busy. It serves
canned tables, not a simulation, to be fast enough for 2,000 switches.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import resource
import sys
import time
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import grpc
from prometheus_client import generate_latest
from pygnmi.spec.v080 import gnmi_pb2, gnmi_pb2_grpc

from railwright.api.switch import Management
from railwright.lab.twin.pki import Authority
from railwright.sonic.credentials import Credentials
from railwright.sonic.stream import CounterStream
from railwright.telemetry.collector import TelemetryCollector
from railwright.telemetry.monitor import Monitor
from tests.counters.tables import tables_of
from tests.design.blueprints import designed, documents
from tests.fabrics import load

PORTS = [f"Ethernet{4 * n}" for n in range(128)]
RULES = 200
NODES_PER_JOB = 16
ROUNDS_KEPT = 8


def tables_at(step):
    """Builds one sample, with a real switch's 60 other counters a port and 8 multicast queues."""
    ports, queues = {}, {}
    for index, port in enumerate(PORTS, 1):
        n = (10**9 + 7919 * index) * (step + 1000 + index)
        more = {f"ETHER_STATS_OTHER_{k}_PKTS": n // 10**k if k < 12 else 0 for k in range(60)}
        pauses = {"PFC_3_RX_PKTS": n // 10**8, "PFC_3_TX_PKTS": n // 10**7}
        ports[port] = {"IF_IN_OCTETS": n, "IF_OUT_OCTETS": n + index, **pauses, **more}
        for queue in range(16):
            sent = n >> queue if queue in (0, 3, 6) else 0
            marks = {"WRED_ECN_MARKED_PACKETS": sent >> 17, "WRED_ECN_MARKED_BYTES": sent >> 5}
            queues[port, queue] = {
                "BYTES": sent,
                "PACKETS": sent >> 12,
                "DROPPED_BYTES": 0,
                **marks,
            }
    rules = {f"RW_tenant_{n:012x}": (step + 1) * (10**6 + n) for n in range(RULES)}
    return tables_of(ports, queues, rules=rules)


class Switches(gnmi_pb2_grpc.gNMIServicer):
    def __init__(self):
        self.rounds = [
            [gnmi_pb2.SubscribeResponse(update=note([name], table)) for name, table in tables]
            for tables in (tables_at(step).items() for step in range(ROUNDS_KEPT))
        ]

    async def Subscribe(self, requests, _):  # noqa: N802
        step = 0
        async for _ in requests:
            for response in self.rounds[min(step, ROUNDS_KEPT - 1)]:
                yield response
            yield gnmi_pb2.SubscribeResponse(sync_response=True)
            step += 1

    async def Get(self, request, _):  # noqa: N802
        peak = {"SAI_QUEUE_STAT_SHARED_WATERMARK_BYTES": "123456"}
        notes = [note([elem.name for elem in path.elem], peak) for path in request.path]
        return gnmi_pb2.GetResponse(notification=notes)


def note(names, value):
    path = gnmi_pb2.Path(elem=[gnmi_pb2.PathElem(name=name) for name in names])
    content = gnmi_pb2.TypedValue(json_ietf_val=json.dumps(value, separators=",:").encode())
    return gnmi_pb2.Notification(update=[gnmi_pb2.Update(path=path, val=content)])


def serve(pipe):
    async def until_told():
        authority, server, switches = Authority(), grpc.aio.server(), Switches()
        identity = authority.issue("twin")
        gnmi_pb2_grpc.add_gNMIServicer_to_server(switches, server)
        tls = grpc.ssl_server_credentials([(identity.key, identity.certificate)])
        port = server.add_secure_port("127.0.0.1:0", tls)
        await server.start()
        size = sum(response.ByteSize() for response in switches.rounds[0])
        pipe.send((port, authority.certificate, size))
        await asyncio.to_thread(pipe.recv)
        await server.stop(None)

    asyncio.run(until_told())


def hold_jobs(monitor, topology):
    jobs = defaultdict(set)
    for index, ports in enumerate(topology.nodes.values()):
        jobs[index // NODES_PER_JOB].update(ports)
    for number, ports in jobs.items():
        tenant = f"tenant-{number % 20}"
        monitor.hold(f"{tenant}/job-{number}", tenant=tenant, owner=tenant, ports=frozenset(ports))


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


async def watch_until(monitor, samples):
    """Returns the event loop's CPU time between successive 5 ms sleeps, sorted."""
    stalls = []
    while monitor.outcomes["ok"] < samples:
        before = time.thread_time()
        await asyncio.sleep(0.005)
        stalls.append(time.thread_time() - before)
        if monitor.outcomes["failed"]:
            raise SystemExit(next(s.problem for s in monitor.switches.values() if s.problem))
    return sorted(stalls)


async def measure(topology, port, ca):
    async def credentials():
        return Credentials(ca=ca)

    def connect(_, login, asic):
        return CounterStream(Management(address="127.0.0.1", port=port), login, asic=asic)

    count, memory = len(topology.forwarding_switches), resident_mib()
    monitor = Monitor(lambda: topology, credentials, connect=connect)
    hold_jobs(monitor, topology)
    running = asyncio.create_task(monitor.run())
    await watch_until(monitor, count)  # A first sample has nothing to be compared with.
    wall, cpu, guess = time.perf_counter(), time.process_time(), monitor.pacer.cpu_seconds
    stalls = await watch_until(monitor, 2 * count)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    guess = monitor.pacer.cpu_seconds - guess
    print(f"CPU a sample: {cpu / count * 1e3:.1f} ms, paced as {guess / count * 1e3:.1f}")
    print(
        f"A round: {wall:.0f} s, at {cpu / wall:.0%} of a core; interval {monitor.interval:.0f} s"
    )
    usual = stalls[len(stalls) * 99 // 100]
    print(
        f"Holds the loop: {usual * 1e3:.0f} ms (99th percentile), {stalls[-1] * 1e3:.0f} ms at most"
    )
    print(f"Memory, connections included: {resident_mib() - memory:.0f} MiB")
    collector = TelemetryCollector()
    with collector.reading({"fabric": "f"}, monitor):
        series = sum(len(family.samples) for family in collector.collect())
        started = time.thread_time()
        generate_latest(collector)
    print(f"A scrape: {series:,} series, {(time.thread_time() - started) * 1e3:.0f} ms")
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, default=8192, help="65536 makes 2,144 switches")
    gpus = parser.parse_args().gpus
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True)
    server.start()
    topology = load(documents(designed(gpus))).topologies["backend"]
    gc.collect()
    port, ca, size = ours.recv()
    print(f"{len(topology.forwarding_switches):,} switches, {size / 1e6:.2f} MB a sample")
    asyncio.run(measure(topology, port, ca))
    ours.send(None)
    server.join()


if __name__ == "__main__":
    main()

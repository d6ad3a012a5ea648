"""Operators as real processes under the chart's ServiceAccount, behind a stand-in for its Service."""

import asyncio
import itertools
import sysconfig
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import NamedTuple

import aiohttp

from railwright.kube import client as k8s
from railwright.lab.cluster.control_plane import free_port
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.cluster.processes import ProcessGroup
from tests.operator.chart import NAMESPACE

LEASE_SECONDS = 2
COMMAND = ["railwright", "operator", "--public-metrics"]


class Replica(NamedTuple):
    name: str
    health_port: int
    webhook_port: int


class Replicas:
    def __init__(self, site, processes):
        self._site, self._processes = site, processes
        self._names = (f"operator-{number}" for number in itertools.count())
        self._by_pid, self._ready = {}, set()
        self.url = None

    def start(self):
        replica, release = Replica(next(self._names), free_port(), free_port()), self._site.release
        flags = {
            "kubeconfig": release.kubeconfig,
            "namespace": NAMESPACE,
            "listen": LOOPBACK,
            "health-port": replica.health_port,
            "webhook-port": replica.webhook_port,
            "webhook-certs": release.certs,
            "webhook-url": self.url,
            "gate-image": "gate.invalid/railwright",
            "lease-seconds": LEASE_SECONDS,
            "log-format": "json",
        }
        self._by_pid[self._processes.start(replica.name, flags, COMMAND)] = replica

    def kill(self, pid):
        """With SIGKILL."""
        replica = self._by_pid.pop(pid)
        self._ready.discard(replica)
        self._processes.kill(replica.name)

    async def leader(self):
        """The process id of the Lease's holder, if it is alive."""
        with suppress(k8s.NotFound):
            lease = await self._site.kube.get(k8s.LEASE, "railwright-f", NAMESPACE)
            holder = lease["spec"].get("holderIdentity") or ""
            return next((pid for pid in self._by_pid if holder.endswith(f"-{pid}")), None)

    async def probe(self):
        """As a kubelet does. Raises if a replica has died by itself."""
        async with aiohttp.ClientSession() as session:
            while True:
                self._processes.check()
                for replica in {*self._by_pid.values()} - self._ready:
                    with suppress(aiohttp.ClientError):
                        url = f"http://{LOOPBACK}:{replica.health_port}/readyz"
                        async with session.get(url, raise_for_status=True):
                            self._ready |= {replica} & {*self._by_pid.values()}
                await asyncio.sleep(0.1)

    async def forward(self, reader, writer):
        """Joins a connection to a ready replica. With none, or once that dies, it is closed."""
        with closing(writer), suppress(OSError):
            if replica := next(iter(self._ready), None):
                answers, requests = await asyncio.open_connection(LOOPBACK, replica.webhook_port)
                await asyncio.gather(_pipe(reader, requests), _pipe(answers, writer))


async def _pipe(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()


@asynccontextmanager
async def running_replicas(site, logs):
    """Two, as the chart has. The caller runs `probe`."""
    with closing(ProcessGroup(Path(sysconfig.get_path("scripts")), logs)) as processes:
        replicas = Replicas(site, processes)
        with closing(await asyncio.start_server(replicas.forward, LOOPBACK)) as service:
            replicas.url = f"https://{LOOPBACK}:{service.sockets[0].getsockname()[1]}"
            replicas.start()
            replicas.start()
            yield replicas

"""Operators as real processes under the chart's ServiceAccount, behind a stand-in for its Service."""

import asyncio
import base64
import itertools
import json
import os
import signal
import socket
import sys
from collections import deque
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path
from typing import NamedTuple

import aiohttp

import railwright
from railwright.k8s import kinds
from railwright.k8s.names import REPLICA_PREFIX
from railwright.k8s.watch import Watch
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.cluster.processes import ProcessGroup
from tests.k8s.support import edited_kubeconfig
from tests.operator.chart import NAMESPACE
from tests.operator.site import SERVICE_ACCOUNT

LEASE_SECONDS = 2
_RESERVED_PORTS = 8
_SOCKET = "fork-server.sock"


class Replica(NamedTuple):
    name: str
    health_port: int
    webhook_port: int
    token_id: str
    """The API server tells webhooks this, with each of its requests."""


class Replicas:
    def __init__(self, site, processes, folder, flags):
        self._site, self._processes, self._folder, self._flags = site, processes, folder, flags
        self._names = (f"operator-{number}" for number in itertools.count())
        self._ready, self._reserved = set(), deque()
        self.by_pid = {}
        self.url = None

    async def start(self):
        release, name, token = self._site.release, next(self._names), await self._token()
        kubeconfig = self._folder / f"{name}.kubeconfig"
        edited_kubeconfig(release.kubeconfig, kubeconfig, user={"token": token})
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        replica = Replica(name, self._reserve_port(), self._reserve_port(), claims["jti"])
        flags = {
            "kubeconfig": kubeconfig,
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
        words = ["operator", *(f"--{key}={value}" for key, value in flags.items()), *self._flags]
        self.by_pid[await self._fork([f"{name}.log", *words])] = replica

    def _reserve_port(self):
        """Or one start in some thousands would find it taken. Only a listener is exclusive."""
        self._reserved.append(reserved := socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind((LOOPBACK, 0))
        if len(self._reserved) > _RESERVED_PORTS:
            self._reserved.popleft().close()
        return reserved.getsockname()[1]

    def close(self):
        for reserved in self._reserved:
            reserved.close()

    async def _token(self):
        path = f"{SERVICE_ACCOUNT.path(NAMESPACE, 'railwright')}/token"
        request = {"spec": {"expirationSeconds": 86400}}
        return (await self._site.kube._request("POST", path, body=request))["status"]["token"]

    async def _fork(self, request):
        # A socket's path has room for about 100 characters, which a test's folder can exceed.
        folder = os.open(self._folder, os.O_PATH)
        try:
            while not (self._folder / _SOCKET).exists():
                self._processes.check()
                await asyncio.sleep(0.05)
            reader, writer = await asyncio.open_unix_connection(f"/proc/self/fd/{folder}/{_SOCKET}")
        finally:
            os.close(folder)
        with closing(writer):
            writer.write(json.dumps(request).encode() + b"\n")
            return int(await reader.readline())

    def kill(self, pid):
        self._ready.discard(self.by_pid.pop(pid))
        os.kill(pid, signal.SIGKILL)

    def holder_of(self, lease):
        """The process id of the holder in a Lease's spec, if it is alive."""
        holder = lease.get("holderIdentity") or ""
        return next((pid for pid in self.by_pid if holder.endswith(f"-{pid}")), None)

    async def watch_leases(self, on_change):
        """Tells of the fabric's Lease and its planes', before and after each write."""

        def reduce(lease):
            name = lease["metadata"]["name"]
            return None if name.startswith(REPLICA_PREFIX) else lease["spec"] | {"name": name}

        await Watch(self._site.kube, kinds.LEASE, reduce, on_change, namespace=NAMESPACE).run()

    async def probe(self):
        """As a kubelet does. Raises if a replica has died by itself."""
        async with aiohttp.ClientSession() as session:
            while True:
                self._processes.check()
                for pid, replica in self.by_pid.items():
                    if not Path(f"/proc/{pid}").exists():
                        raise self._processes.failure(replica.name, "has exited")
                for replica in {*self.by_pid.values()} - self._ready:
                    with suppress(aiohttp.ClientError):
                        url = f"http://{LOOPBACK}:{replica.health_port}/readyz"
                        async with session.get(url, raise_for_status=True):
                            self._ready |= {replica} & {*self.by_pid.values()}
                await asyncio.sleep(0.2)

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
async def running_replicas(site, logs, *flags):
    """Two, as the chart has. The caller runs `probe`."""
    source = f"PYTHONPATH={Path(railwright.__file__).parents[1]}"
    server = [sys.executable, "-P", str(Path(__file__).with_name("fork_server.py")), _SOCKET]
    with closing(ProcessGroup(Path("/usr/bin"), logs)) as processes:
        processes.start("fork-server", {}, ["env", source, *server])
        replicas = Replicas(site, processes, logs, flags)
        service = await asyncio.start_server(replicas.forward, LOOPBACK)
        with closing(replicas), closing(service):
            replicas.url = f"https://{LOOPBACK}:{service.sockets[0].getsockname()[1]}"
            await replicas.start()
            await replicas.start()
            yield replicas

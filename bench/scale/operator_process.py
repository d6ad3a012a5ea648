"""`railwright operator` as a process, with its webhook."""

import asyncio
import signal
import subprocess
from contextlib import suppress

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from bench.scale.fabrics import PROGRAMS
from railwright.lab.cluster.control_plane import free_port
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.twin.pki import Authority


def replicas_of(kubeconfig, folder, count):
    """Returns processes that have not started. The API server calls only the first's webhook.

    Their logs are beside the folder, and so outlive it.
    """
    authority = Authority()
    identity = authority.issue("webhook")
    (folder / "ca.crt").write_bytes(authority.certificate)
    (folder / "tls.crt").write_bytes(identity.certificate)
    (folder / "tls.key").write_bytes(identity.key)
    ports = [free_port() for _ in range(count)]
    flags = [
        f"--kubeconfig={kubeconfig}",
        f"--webhook-certs={folder}",
        f"--webhook-url=https://{LOOPBACK}:{ports[0]}",
        "--gate-image=gate.invalid/railwright",
        "--public-metrics",
        # A lone replica runs as it does by default, with no reports between its planes.
        *(["--sharding"] if count > 1 else []),
    ]
    return [
        OperatorProcess([*flags, f"--webhook-port={port}"], folder.with_suffix(f".{number}.log"))
        for number, port in enumerate(ports)
    ]


class OperatorProcess:
    def __init__(self, flags, log):
        self._health = free_port()
        self._flags = [*flags, f"--health-port={self._health}"]
        self._log = log
        self.process = None

    def start(self):
        with self._log.open("ab") as log:
            command = [PROGRAMS / "railwright", "operator", *self._flags]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    async def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            await asyncio.to_thread(self.process.wait)
            self.process = None

    def check(self):
        if self.process and self.process.poll() is not None:
            raise RuntimeError(f"The operator ended:\n{self._log.read_text()[-3000:]}")

    async def metric(self, name, **labels):
        """Sums a metric's series that have these labels. It is 0 until the operator listens."""
        with suppress(aiohttp.ClientConnectionError):
            async with aiohttp.request("GET", f"http://{LOOPBACK}:{self._health}/metrics") as reply:
                lines = (await reply.text()).splitlines()
            ours = "\n".join(line for line in lines if line.startswith(f"railwright_{name}{{"))
            samples = (s for family in text_string_to_metric_families(ours) for s in family.samples)
            return sum(s.value for s in samples if s.labels.items() >= labels.items())
        return 0

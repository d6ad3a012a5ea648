"""`railwright operator` as a process, with its webhook."""

import asyncio
import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from bench.scale.fabrics import PROGRAMS
from railwright.lab.cluster.control_plane import free_port
from railwright.lab.cluster.credentials import LOOPBACK
from railwright.lab.twin.pki import Authority


class OperatorProcess:
    def __init__(self, kubeconfig, folder):
        authority = Authority()
        identity = authority.issue("webhook")
        (folder / "ca.crt").write_bytes(authority.certificate)
        (folder / "tls.crt").write_bytes(identity.certificate)
        (folder / "tls.key").write_bytes(identity.key)
        self._health, webhook = free_port(), free_port()
        self._log = folder / "operator.log"
        self._flags = {
            "kubeconfig": kubeconfig,
            "health-port": self._health,
            "webhook-port": webhook,
            "webhook-certs": folder,
            "webhook-url": f"https://{LOOPBACK}:{webhook}",
            "gate-image": "gate.invalid/railwright",
        }
        self.process = None

    def start(self):
        flags = (f"--{name}={value}" for name, value in self._flags.items())
        with self._log.open("ab") as log:
            command = [PROGRAMS / "railwright", "operator", "--public-metrics", *flags]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    async def stop(self):
        if self.process:
            self.process.send_signal(signal.SIGTERM)
            await asyncio.to_thread(self.process.wait)
            self.process = None

    def check(self):
        if self.process and self.process.poll() is not None:
            raise RuntimeError(f"The operator ended:\n{self._log.read_text()[-3000:]}")

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        user, system = map(int, fields[11:13])
        return (user + system) / os.sysconf("SC_CLK_TCK")

    def megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) * 1024 / 1e6

    async def converged_switches(self):
        """Counts converged switches by the metrics: a status may be an earlier process's."""
        with suppress(aiohttp.ClientConnectionError):
            async with aiohttp.request("GET", f"http://{LOOPBACK}:{self._health}/metrics") as reply:
                lines = (await reply.text()).splitlines()
            ours = "\n".join(line for line in lines if line.startswith("railwright_switches{"))
            samples = (s for family in text_string_to_metric_families(ours) for s in family.samples)
            return sum(s.value for s in samples if s.labels["reason"] == "Converged")
        return 0

"""`operator` and `demo`."""

import logging
import socket
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pythonjsonlogger.json import JsonFormatter

from railwright.analysis.verify import Proof
from railwright.api.faults import counted, listed
from railwright.app.operator import Dashboard, Endpoints, Operator
from railwright.cli.diffs import sent_lines
from railwright.cli.output import out, say
from railwright.cli.proofs import show_proof
from railwright.cli.running import log_to_stderr
from railwright.kube.client import KubeClient
from railwright.kube.controller import Settings
from railwright.kube.registration import Webhook
from railwright.rollout.events import BatchStarted, Event, Sent

log = logging.getLogger(__name__)


class Ports(NamedTuple):
    address: str = "127.0.0.1"
    health: int = 0
    webhook: int = 0

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.address else socket.AF_INET
        return socket.create_server((self.address, port), family=family)


class DashboardOptions(NamedTuple):
    port: int
    certificates: Path | None = None
    advertised: str = ""
    has_the_metrics: bool = False

    def listen(self, ports: Ports) -> Dashboard:
        if not self.certificates:
            # Whatever --listen says, since tokens would cross the network in the clear.
            log.info("The dashboard is on loopback only: http://127.0.0.1:%d/", self.port)
            return Dashboard(Ports().listen(self.port), has_the_metrics=self.has_the_metrics)
        host = self.advertised or ports.address
        authority = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        url = "" if host in ("", "0.0.0.0", "::") else f"https://{authority}"
        log.info("The dashboard is on port %d, with TLS", self.port)
        return Dashboard(ports.listen(self.port), self.certificates, url, self.has_the_metrics)


async def operator(
    kubeconfig: Path | None,
    namespace: str,
    *,
    context: str | None = None,
    ports: Ports | None = None,
    webhook: Webhook | None = None,
    dashboard: DashboardOptions | None = None,
    lease_seconds: float = Settings.lease_seconds,
    as_json: bool = False,
) -> bool:
    log_to_stderr(logging.INFO)
    if as_json:
        names = {"levelname": "level", "name": "logger"}
        formatter = JsonFormatter([*names, "message"], rename_fields=names, timestamp="time")
        logging.root.handlers[0].setFormatter(formatter)
    ports = ports or Ports()
    endpoints = Endpoints(
        ports.listen(ports.health) if ports.health else None,
        (ports.listen(ports.webhook), webhook) if webhook else None,
        dashboard.listen(ports) if dashboard else None,
    )
    settings = Settings(namespace, lease_seconds, on_event=_log_set)
    async with KubeClient.connect(kubeconfig, context) as client:
        await Operator(client, settings, endpoints).run()


def _log_set(event: Event) -> None:
    if isinstance(event, BatchStarted):
        fields = {"rollout": event.rollout}
        log.info("Rollout %s: a batch of %s", event.rollout, listed(event.batch), extra=fields)
    if isinstance(event, Sent):
        change, seconds = event.change, round(event.seconds, 3)
        what = f"{change.target}: {change.stage} Set of {counted(len(change.edits), 'edit')}"
        extra = {"switch": change.target.switch, "stage": change.stage, "seconds": seconds}
        if event.error:
            log.warning("%s failed after %.2f s: %s", what, seconds, event.error, extra=extra)
        else:
            log.info("%s took %.2f s", what, seconds, extra=extra)


class Terminal:
    def heading(self, text: str) -> None:
        say(f"\n{text}", "bold cyan")

    def say(self, text: str) -> None:
        say(f"  {text}")

    def command(self, line: str, output: str = "") -> None:
        say(f"  $ {line}", "bold")
        if output:
            say(textwrap.indent(output.rstrip(), "  "), "dim")

    def sets(self, sent: Sequence[Sent]) -> None:
        for one in sent:
            out.print(*sent_lines(one), sep="\n")

    def proof(self, proof: Proof) -> None:
        show_proof(proof, "  ")


async def demo(*, keep: bool, delays: bool) -> bool:
    from railwright.app.demo import run_demo

    log_to_stderr(logging.ERROR)
    await run_demo(Terminal(), keep=keep, delays=delays)
    return True

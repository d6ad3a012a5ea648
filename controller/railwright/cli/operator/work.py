"""`operator` and `demo`."""

import logging
import socket
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pythonjsonlogger.json import JsonFormatter

from railwright.cli.shared.diffs import sent_lines
from railwright.cli.shared.output import out, say
from railwright.cli.shared.running import log_to_stderr
from railwright.cli.verify.work import show_proof
from railwright.common.text import counted, listed
from railwright.executor.events import BatchStarted, Event, Sent
from railwright.k8s.client import KubeClient
from railwright.operator.controller import Settings
from railwright.operator.manager import Dashboard, Endpoints, Operator
from railwright.operator.webhook.registration import Webhook
from railwright.verify.proof import Proof

log = logging.getLogger(__name__)


class Ports(NamedTuple):
    address: str = "127.0.0.1"
    health: int = 0
    webhook: int = 0

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.address else socket.AF_INET
        return socket.create_server((self.address, port), family=family)

    def listen_for_tokens(self, what: str, port: int, certificates: Path | None) -> socket.socket:
        if certificates:
            log.info("Serving %s on port %d, with TLS", what, port)
            return self.listen(port)
        # Whatever --listen says, since tokens would cross the network in the clear.
        log.info("Serving %s on loopback only: http://127.0.0.1:%d/", what, port)
        return Ports().listen(port)


class DashboardOptions(NamedTuple):
    port: int
    certificates: Path | None = None
    advertised: str = ""

    def listen(self, ports: Ports) -> Dashboard:
        listener = ports.listen_for_tokens("the dashboard", self.port, self.certificates)
        host = self.advertised or ports.address
        if not self.certificates or host in ("", "0.0.0.0", "::"):
            return Dashboard(listener, self.certificates)
        authority = f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"
        return Dashboard(listener, self.certificates, f"https://{authority}")


class MetricsOptions(NamedTuple):
    port: int = 0
    certificates: Path | None = None
    are_public: bool = False

    def listen(self, ports: Ports) -> tuple[socket.socket, Path | None]:
        listener = ports.listen_for_tokens("the metrics", self.port, self.certificates)
        return listener, self.certificates


async def operator(
    kubeconfig: Path | None,
    namespace: str,
    *,
    context: str | None = None,
    ports: Ports | None = None,
    webhook: Webhook | None = None,
    dashboard: DashboardOptions | None = None,
    metrics: MetricsOptions | None = None,
    lease_seconds: float = Settings.lease_seconds,
    as_json: bool = False,
) -> bool:
    log_to_stderr(logging.INFO)
    if as_json:
        names = {"levelname": "level", "name": "logger"}
        formatter = JsonFormatter([*names, "message"], rename_fields=names, timestamp="time")
        logging.root.handlers[0].setFormatter(formatter)
    ports, metrics = ports or Ports(), metrics or MetricsOptions()
    endpoints = Endpoints(
        ports.listen(ports.health) if ports.health else None,
        (ports.listen(ports.webhook), webhook) if webhook else None,
        dashboard.listen(ports) if dashboard else None,
        metrics=metrics.listen(ports) if metrics.port else None,
        public_metrics=metrics.are_public,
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
        what = f"{change.switch}: {change.stage} Set of {counted(len(change.edits), 'edit')}"
        extra = {"switch": change.switch, "stage": change.stage, "seconds": seconds}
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
    from railwright.lab.demos.two_tenants import run_demo

    log_to_stderr(logging.ERROR)
    await run_demo(Terminal(), keep=keep, delays=delays)
    return True

"""`operator`: opens the operator's ports, and runs it."""

import logging
import socket
import sys
from pathlib import Path

from pythonjsonlogger.json import JsonFormatter

from railwright.cli.operator import OperatorCommand
from railwright.cli.shared.running import log_to_stderr
from railwright.common.text import counted, listed
from railwright.executor.events import BatchStarted, Event, Sent
from railwright.k8s.client import KubeClient
from railwright.operator.controller import Settings
from railwright.operator.manager import Dashboard, Endpoints, Operator
from railwright.operator.webhook.registration import Webhook

log = logging.getLogger(__name__)

_THREAD_TURN_SECONDS = 0.0005
"""While a thread predicts or compiles, the event loop waits this long after each system call.

A job's start makes thousands, and Python's default is ten times as long.
"""


async def run(command: OperatorCommand) -> bool:
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    log_to_stderr(logging.INFO)
    if command.log_format == "json":
        names = {"levelname": "level", "name": "logger"}
        formatter = JsonFormatter([*names, "message"], rename_fields=names, timestamp="time")
        logging.root.handlers[0].setFormatter(formatter)
    address, health_port = command.listen, command.health_port
    endpoints = Endpoints(
        _listen(address, health_port) if health_port else None,
        _webhook(command),
        _dashboard(command) if command.dashboard_port else None,
        metrics=_metrics(command) if command.metrics_port else None,
        public_metrics=not command.private_metrics,
    )
    settings = Settings(
        command.namespace, command.lease_seconds, on_event=_log_set, sharding=command.sharding
    )
    async with KubeClient.connect(command.kubeconfig, command.context) as client:
        await Operator(client, settings, endpoints).run()


def _webhook(command: OperatorCommand) -> tuple[socket.socket, Webhook] | None:
    if not (certificates := command.webhook_certs):
        return None
    host, service = command.gate_advertise, command.webhook_service
    health_url = _url("http", host, command.health_port) if host else ""
    webhook = Webhook(certificates, command.gate_image, service, command.webhook_url, health_url)
    return _listen(command.listen, command.webhook_port), webhook


def _dashboard(command: OperatorCommand) -> Dashboard:
    port, certificates = command.dashboard_port, command.dashboard_certs
    listener = _listen_for_tokens("the dashboard", command.listen, port, certificates)
    host = command.dashboard_advertise or command.listen
    if not certificates or host in ("", "0.0.0.0", "::"):
        return Dashboard(listener, certificates)
    return Dashboard(listener, certificates, _url("https", host, port))


def _metrics(command: OperatorCommand) -> tuple[socket.socket, Path | None]:
    port, certificates = command.metrics_port, command.metrics_certs
    return _listen_for_tokens("the metrics", command.listen, port, certificates), certificates


def _listen_for_tokens(what: str, address: str, port: int, certs: Path | None) -> socket.socket:
    if certs:
        log.info("Serving %s on port %d, with TLS", what, port)
        return _listen(address, port)
    # Ignore --listen, because bearer tokens would cross the network unencrypted.
    log.info("Serving %s on loopback only: http://127.0.0.1:%d/", what, port)
    return _listen("127.0.0.1", port)


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    return socket.create_server((address, port), family=family)


def _url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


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

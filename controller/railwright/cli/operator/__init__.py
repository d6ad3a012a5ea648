import re
from pathlib import Path
from typing import Annotated, Any

import typer

from railwright.cli.shared.command import Daemon
from railwright.cli.shared.options import Format, option, option_in

_gate, _dashboard, _metrics = map(option_in, ("The start gate", "The dashboard", "Metrics"))
_PORT: dict[str, Any] = {"min": 0, "max": 65535, "metavar": "PORT", "show_default": False}
_CERTS = "A folder with tls.crt and tls.key. Without it, only loopback is served."


class OperatorCommand(Daemon):
    """Watch the cluster's jobs, and keep the switches configured for them."""

    namespace: Annotated[str, option("The namespace for Leases and saved state.")] = (
        "railwright-system"
    )
    listen: Annotated[str, option("The address of every port.", metavar="ADDRESS")] = "127.0.0.1"
    health_port: Annotated[int, option("Serve /healthz and /readyz on this port.", **_PORT)] = 0
    lease_seconds: Annotated[
        float, option("How long a replica waits before it replaces a dead leader.", min=1)
    ] = 15
    sharding: Annotated[bool, option("Share each fabric's planes with the other replicas.")] = False
    log_format: Annotated[Format, option("Log text, or a JSON object per line.")] = Format.text
    webhook_port: Annotated[
        int, _gate("The webhook's port. Without it, no pod is held.", **_PORT)
    ] = 0
    webhook_certs: Annotated[
        Path | None, _gate("A folder with tls.crt, tls.key and ca.crt.", metavar="DIR")
    ] = None
    webhook_service: Annotated[
        str, _gate("The Service whose port 443 leads to the webhook.", metavar="NAME")
    ] = ""
    webhook_url: Annotated[
        str, _gate("https://HOST:PORT, instead of a Service.", metavar="URL")
    ] = ""
    gate_image: Annotated[str, _gate("The init container's image.", metavar="IMAGE")] = ""
    gate_advertise: Annotated[
        str, _gate("The address at which held pods reach the health port.", metavar="ADDRESS")
    ] = ""
    dashboard_port: Annotated[
        int, _dashboard("The port of the dashboard and its API.", **_PORT)
    ] = 0
    dashboard_certs: Annotated[Path | None, _dashboard(_CERTS, metavar="DIR")] = None
    dashboard_advertise: Annotated[
        str, _dashboard("The address at which other replicas reach it.", metavar="ADDRESS")
    ] = ""
    metrics_port: Annotated[int, _metrics("Serve /metrics to authorised tokens here.", **_PORT)] = 0
    metrics_certs: Annotated[Path | None, _metrics(_CERTS, metavar="DIR")] = None
    private_metrics: Annotated[
        bool,
        _metrics(
            "If public, anyone can read /metrics, with every tenant's jobs, on the health port.",
            "--private-metrics/--public-metrics",
        ),
    ] = True

    def check(self) -> None:
        if not self.namespace:
            raise typer.BadParameter("--namespace is empty")
        self._check_gate()
        if (self.dashboard_certs or self.dashboard_advertise) and not self.dashboard_port:
            raise typer.BadParameter(
                "--dashboard-certs and --dashboard-advertise need --dashboard-port"
            )
        if self.metrics_certs and not self.metrics_port:
            raise typer.BadParameter("--metrics-certs needs --metrics-port")
        if not (self.private_metrics or self.health_port):
            raise typer.BadParameter("--public-metrics needs --health-port")
        if self.dashboard_advertise and not self.dashboard_certs:
            raise typer.BadParameter("--dashboard-advertise needs --dashboard-certs")
        _check_address("--dashboard-advertise", self.dashboard_advertise)

    def _check_gate(self) -> None:
        if self.gate_advertise and not (self.health_port and self.webhook_port):
            raise typer.BadParameter("--gate-advertise needs --health-port and --webhook-port")
        _check_address("--gate-advertise", self.gate_advertise)
        required = self.webhook_port, self.webhook_certs, self.gate_image
        service, url = self.webhook_service, self.webhook_url
        if (any(required) or service or url) and not (all(required) and bool(service) != bool(url)):
            raise typer.BadParameter(
                "the webhook needs --webhook-port, --webhook-certs, --gate-image, "
                "and either --webhook-service or --webhook-url"
            )
        if url and not url.startswith("https://"):
            raise typer.BadParameter("write --webhook-url like https://10.0.0.5:9443")


def _check_address(flag: str, address: str) -> None:
    from railwright.api.switch import HOST_PATTERN

    if address and not re.fullmatch(HOST_PATTERN, address):
        raise typer.BadParameter(f"write {flag} like 10.0.0.5, with no port")

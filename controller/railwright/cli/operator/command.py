"""The commands that keep running."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from railwright.cli.shared.options import Delays, Format

app = typer.Typer()


def _port(meaning: str) -> Any:
    return typer.Option(min=0, max=65535, metavar="PORT", help=meaning, show_default=False)


@app.command()
def operator(
    namespace: Annotated[
        str, typer.Option(help="Where the Leases and ledgers are kept.")
    ] = "railwright-system",
    kubeconfig: Annotated[
        Path | None, typer.Option(help="Default: $KUBECONFIG, ~/.kube/config, the pod's account.")
    ] = None,
    context: Annotated[
        str | None, typer.Option(help="Default: the kubeconfig's current context.")
    ] = None,
    listen: Annotated[str, typer.Option(metavar="ADDRESS", help="For all ports.")] = "127.0.0.1",
    health_port: Annotated[int, _port("Serves /healthz and /readyz.")] = 0,
    webhook_port: Annotated[int, _port("Serves the webhook. Without it no pod is held.")] = 0,
    webhook_certs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Has tls.crt, tls.key and ca.crt.")
    ] = None,
    webhook_service: Annotated[
        str, typer.Option(metavar="NAME", help="The Service whose port 443 leads to the webhook.")
    ] = "",
    webhook_url: Annotated[
        str, typer.Option(metavar="URL", help="In place of a Service: https://HOST:PORT.")
    ] = "",
    gate_image: Annotated[
        str, typer.Option(metavar="IMAGE", help="The image in which held pods wait.")
    ] = "",
    gate_advertise: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where held pods reach its health port.")
    ] = "",
    dashboard_port: Annotated[int, _port("Serves the dashboard and its API.")] = 0,
    dashboard_certs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Has tls.crt and tls.key. Without it: loopback only."),
    ] = None,
    dashboard_advertise: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where other replicas reach its dashboard.")
    ] = "",
    metrics_port: Annotated[int, _port("Serves /metrics, to a token that may get it.")] = 0,
    metrics_certs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Has tls.crt and tls.key. Without it: loopback only."),
    ] = None,
    private_metrics: Annotated[
        bool,
        typer.Option(
            "--private-metrics/--public-metrics",
            help="Public: the health port shows anyone /metrics, with every tenant's jobs.",
        ),
    ] = True,
    lease_seconds: Annotated[
        float, typer.Option(min=1, help="How long a replica waits for a dead one.")
    ] = 15,
    log_format: Annotated[Format, typer.Option(help="json is one object a line.")] = Format.text,
) -> None:
    """Watch the cluster's jobs and keep the fabric right for them."""
    from railwright.api.switch import HOST_PATTERN
    from railwright.cli.operator import work
    from railwright.cli.shared import running
    from railwright.operator.webhook.registration import Webhook

    if not namespace:
        raise typer.BadParameter("--namespace is empty")
    webhook, health_url = None, ""
    if gate_advertise:
        if not (health_port and webhook_port):
            raise typer.BadParameter("--gate-advertise needs --health-port and --webhook-port")
        if not re.fullmatch(HOST_PATTERN, gate_advertise):
            raise typer.BadParameter("write --gate-advertise like 10.0.0.5, with no port")
        host = f"[{gate_advertise}]" if ":" in gate_advertise else gate_advertise
        health_url = f"http://{host}:{health_port}"
    if webhook_port or webhook_certs or webhook_service or webhook_url or gate_image:
        has_one_address = bool(webhook_service) != bool(webhook_url)
        if not (webhook_port and webhook_certs and gate_image and has_one_address):
            raise typer.BadParameter(
                "the webhook needs --webhook-port, --webhook-certs, --gate-image, "
                "and either --webhook-service or --webhook-url"
            )
        if webhook_url and not webhook_url.startswith("https://"):
            raise typer.BadParameter("write --webhook-url like https://10.0.0.5:9443")
        webhook = Webhook(webhook_certs, gate_image, webhook_service, webhook_url, health_url)
    dashboard = work.DashboardOptions(dashboard_port, dashboard_certs, dashboard_advertise)
    if any(dashboard) and not dashboard_port:
        raise typer.BadParameter(
            "--dashboard-certs and --dashboard-advertise need --dashboard-port"
        )
    if metrics_certs and not metrics_port:
        raise typer.BadParameter("--metrics-certs needs --metrics-port")
    if not (private_metrics or health_port):
        raise typer.BadParameter("--public-metrics needs --health-port")
    if dashboard_advertise and not dashboard_certs:
        raise typer.BadParameter("--dashboard-advertise needs --dashboard-certs")
    if dashboard_advertise and not re.fullmatch(HOST_PATTERN, dashboard_advertise):
        raise typer.BadParameter("write --dashboard-advertise like 10.0.0.5, with no port")
    command = work.operator(
        kubeconfig,
        namespace,
        context=context,
        ports=work.Ports(listen, health_port, webhook_port),
        webhook=webhook,
        dashboard=dashboard if dashboard_port else None,
        metrics=work.MetricsOptions(metrics_port, metrics_certs, not private_metrics),
        lease_seconds=lease_seconds,
        as_json=log_format is Format.json,
    )
    running.run(command, serves=True)


@app.command()
def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Leave it all running, with the dashboard.")
    ] = False,
    delays: Delays = False,
) -> None:
    """Run a control plane, twin switches, the operator and three jobs on this machine."""
    from railwright.cli.operator import work
    from railwright.cli.shared import running

    running.run(work.demo(keep=keep, delays=delays), serves=keep)

"""Who can read `/metrics`, of a real process with the chart's arguments or with few."""

import ssl
import subprocess
import sysconfig
from contextlib import contextmanager, suppress
from pathlib import Path

import aiohttp
import pytest

from railwright.lab.cluster.control_plane import free_port
from tests.operator.chart import operator_container, options_of, rendered
from tests.operator.dashboard.test_dashboard import BINDING, account
from tests.operator.site import eventually


@contextmanager
def operator(site, args):
    program = Path(sysconfig.get_path("scripts"), "railwright")
    flags = [f"--kubeconfig={site.release.kubeconfig}", "--listen=127.0.0.1"]
    with subprocess.Popen([program, *args, *flags]) as process:
        try:
            yield
        finally:
            process.kill()


async def get(url, token=None, **tls):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with suppress(aiohttp.ClientConnectionError):
        async with aiohttp.request("GET", url, headers=headers, **tls) as answer:
            return answer.status, await answer.text()
    return None, ""


async def expect_only_the_scraper_to_read(site, url, health_port, **tls):
    scraper = await account(site, "scraper", "railwright-metrics")
    tenant = await account(site, "tenant", "admin", BINDING)

    async def is_scraped():
        return 'railwright_leader{fabric="f"} 1' in (await get(url, scraper, **tls))[1]

    await eventually(is_scraped)
    refusals = [await get(url, token, **tls) for token in (None, "false", tenant)]
    refusals.append(await get(f"http://127.0.0.1:{health_port}/metrics"))
    assert [status for status, _ in refusals] == [401, 401, 403, 404]
    assert "railwright_" not in str(refusals)


@pytest.mark.parametrize("dashboard", [{"enabled": False}, {"secretName": "for-browsers"}])
async def test_the_service_monitor_reads_them_and_no_tenant_does(site, dashboard):
    await site.build()
    values = {
        "dashboard": dashboard | {"port": free_port()},
        "webhook": {"port": free_port()},
        "metrics": {
            "port": free_port(),
            "tlsPort": free_port(),
            "serviceMonitor": {"enabled": True},
        },
    }
    documents, certs = rendered(site.release, values), site.release.certs
    assert ("ClusterRoleBinding", "railwright-checks-tokens") in documents
    assert ("ClusterRole", "railwright-metrics") in documents
    container = operator_container(site.release, values)
    (endpoint,) = documents["ServiceMonitor", "railwright"]["spec"]["endpoints"]
    (service,) = documents["Service", "railwright-metrics"]["spec"]["ports"]
    assert endpoint["port"] == service["name"]
    port = {p["name"]: p["containerPort"] for p in container["ports"]}[service["targetPort"]]
    assert endpoint["bearerTokenFile"].endswith("/serviceaccount/token")
    authority = endpoint["tlsConfig"]["ca"]["secret"]
    assert ("Secret", authority["name"]) in documents
    tls = {
        "ssl": ssl.create_default_context(cafile=certs / authority["key"]),
        "server_hostname": endpoint["tlsConfig"]["serverName"],
    }
    args = [arg.replace("$(POD_IP)", "127.0.0.1") for arg in container["args"]]
    for mount in container["volumeMounts"]:
        args = [arg.replace(mount["mountPath"], str(certs)) for arg in args]

    with operator(site, args):
        url = f"{endpoint['scheme']}://127.0.0.1:{port}{endpoint['path']}"
        await expect_only_the_scraper_to_read(site, url, values["metrics"]["port"], **tls)


async def test_a_bare_operator_keeps_them_private(site):
    await site.build()
    health, port = free_port(), free_port()
    with operator(site, ["operator", f"--health-port={health}", f"--metrics-port={port}"]):
        await expect_only_the_scraper_to_read(site, f"http://127.0.0.1:{port}/metrics", health)


def test_they_are_public_only_on_request(release):
    values = {"metrics": {"requireToken": False, "serviceMonitor": {"enabled": True}}}
    assert not options_of(operator_container(release, values))["private_metrics"]
    documents = rendered(release, values)
    assert documents["Service", "railwright-metrics"]["spec"]["ports"][0]["targetPort"] == "metrics"
    assert "scheme" not in documents["ServiceMonitor", "railwright"]["spec"]["endpoints"][0]

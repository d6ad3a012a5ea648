"""The dashboard of two replicas under the chart's account, asked with real tokens."""

import asyncio
import json
import logging
import socket
import ssl
from contextlib import suppress

import aiohttp
import pytest
from playwright.async_api import expect

from railwright.k8s import access, kinds
from railwright.k8s.lease import DASHBOARD_URL
from railwright.lab.twin.load.scenario import Job, Scenario, SlowNic, ring
from railwright.lab.twin.pki import Authority
from railwright.lab.twin_fabric.traffic import traffic_on
from railwright.operator.controller import Settings
from railwright.operator.dashboard import views
from railwright.operator.manager import Dashboard, Endpoints, Operator
from tests.fabrics import clos, topology_of
from tests.operator.chart import NAMESPACE
from tests.operator.dashboard.browser import sign_in, watched_page
from tests.operator.site import SERVICE_ACCOUNT, eventually

RBAC = "rbac.authorization.k8s.io"
BINDING = kinds.Kind(f"{RBAC}/v1", "RoleBinding", "rolebindings", namespaced=True)
CLUSTER_BINDING = kinds.Kind(f"{RBAC}/v1", "ClusterRoleBinding", "clusterrolebindings", False)
PASSWORD, MARKUP = "hunter2", "<script>alert(1)</script>"


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch):
    monkeypatch.setattr(access, "CACHE_SECONDS", 0)
    monkeypatch.setattr(views, "SHARED_SECONDS", 0)


async def account(site, name, role=None, binding=CLUSTER_BINDING):
    """The token of a new ServiceAccount in red's namespace."""
    namespace = site.namespace("red")
    await site.kube.create(SERVICE_ACCOUNT, {"metadata": {"name": name, "namespace": namespace}})
    if role:
        grant = {
            "metadata": {"name": f"{namespace}-{name}", "namespace": namespace},
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        }
        await site.kube.create(binding, grant)
    path = SERVICE_ACCOUNT.path(namespace, name) + "/token"
    return (await site.kube._request("POST", path, body={"spec": {}}))["status"]["token"]


def listening(scheme):
    listener = socket.create_server(("127.0.0.1", 0))
    return listener, f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"


class Caller:
    def __init__(self, session, trusted=None):
        self._session, self._tls = session, ssl.create_default_context(cadata=trusted)

    async def __call__(self, url, token=None, method="GET"):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        async with self._session.request(method, url, headers=headers, ssl=self._tls) as answer:
            self.headers, text = answer.headers, await answer.text()
            return answer.status, json.loads(text) if "json" in answer.content_type else text


async def test_each_token_sees_what_it_may_from_either_replica(site, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    certs, authority = site.release.certs, Authority()
    other = authority.issue("another server")
    (tmp_path / "tls.crt").write_bytes(other.certificate)
    (tmp_path / "tls.key").write_bytes(other.key)
    (first, leading), (second, standby), (third, stranger) = (listening("https") for _ in range(3))
    health, plain = listening("http")
    await site.build()
    site.start(
        gate=False,
        endpoints={"health": health, "dashboard": Dashboard(first, certs, leading)},
    )
    await site.expect("Fabric", "f", "Converged")
    await site.author("red", "ours", [0, 1])
    await site.author("blue", "theirs", [2, 3])
    await site.expect("FabricIntent", "theirs", "Isolated", "blue")
    replicas = [
        asyncio.create_task(
            Operator(
                site.account, Settings(identity=dashboard.url), Endpoints(dashboard=dashboard)
            ).run()
        )
        for dashboard in (Dashboard(second, certs, standby), Dashboard(third, tmp_path, stranger))
    ]
    red, blue = site.namespace("red"), site.namespace("blue")
    reader = await account(site, "reader", "railwright-reader")
    tenant = await account(site, "tenant", "view", BINDING)
    scraper = await account(site, "scraper", "railwright-metrics")
    whole = [
        "",
        "/f",
        "/f/jobs",
        "/f/switches/leaf-0-0",
        f"/f/jobs/{blue}/theirs",
        f"/f/jobs?namespace={blue}",
    ]
    own = [f"?namespace={red}", f"/f/jobs?namespace={red}", f"/f/jobs/{red}/ours"]
    async with aiohttp.ClientSession() as session:
        call = Caller(session, (certs / "ca.crt").read_text() + authority.certificate.decode())

        async def statuses(base, token, paths):
            return {(await call(f"{base}/api/v1/fabrics{path}", token))[0] for path in paths}

        try:
            for base in (leading, standby):
                await eventually(lambda: statuses(base, reader, whole + own), {200})  # noqa: B023
                await eventually(lambda: statuses(base, tenant, own), {200})  # noqa: B023
                assert await statuses(base, tenant, whole) == {403}
                assert await statuses(base, None, whole + own) == {401}
                assert call.headers["WWW-Authenticate"] == "Bearer"
                _, overview = await call(f"{base}/api/v1/fabrics/f", reader)
                assert overview["live"]
                assert overview["switches"][0]["tenants"] == {"blue": 1, "red": 2}
                seen = [(await call(f"{base}/api/v1/fabrics{path}", tenant))[1] for path in own]
                assert [job["name"] for job in seen[1]["jobs"]] == ["ours"]
                assert "blue" not in str(seen)
                assert await statuses(
                    base, reader, ["/g", "/f/switches/x", f"/f/jobs/{red}/theirs"]
                ) == {404}

            assert await statuses(leading, scraper, whole + own) == {403}
            assert await statuses(leading, reader[:-9], whole[:1]) == {401}
            assert await statuses(leading, None, [f"?access_token={reader}"]) == {401}
            assert await statuses(leading, tenant, ["/f/jobs?namespace=", "/F"]) == {422}
            assert (await call(f"{leading}/api/v1/fabrics/f", tenant))[1] == {
                "detail": f"system:serviceaccount:{red}:tenant may not list fabrics.railwright.dev cluster-wide",
                "ownNamespace": red,
            }
            for path in ("/", "/api/v1/fabrics/f"):
                assert (await call(leading + path, reader, "POST"))[0] == 405
            assert (await call(leading))[0] == 200
            assert "default-src 'none'" in call.headers["Content-Security-Policy"]
            assert (await call(f"{leading}/api/v1/openapi.json"))[0] == 401
            _, described = await call(f"{leading}/api/v1/openapi.json", tenant)
            assert [[*methods] for methods in described["paths"].values()] == [["get"]] * 5
            assert "hostPorts" in described["components"]["schemas"]["SwitchRow"]["properties"]

            assert [
                (await call(plain + path))[0] for path in ("/healthz", "/readyz", "/metrics")
            ] == [200, 200, 404]
            assert [(await call(f"{leading}/metrics", token))[0] for token in (None, reader)] == [
                401,
                403,
            ]
            assert (
                'railwright_leader{fabric="f"} 1' in (await call(f"{leading}/metrics", scraper))[1]
            )

            # A leader with another key is not given the token, and the answer owns up to it.
            assert (await site.kube.get(kinds.LEASE, "railwright-f", NAMESPACE))["metadata"][
                "annotations"
            ][DASHBOARD_URL] == leading
            await eventually(lambda: statuses(stranger, reader, whole[:1]), {200})
            _, detail = await call(f"{stranger}/api/v1/fabrics/f/switches/leaf-0-0", reader)
            assert (detail["live"], "diffs" in detail, len(detail["jobs"])) == (False, False, 2)

            await site.kube.delete(CLUSTER_BINDING, f"{red}-reader")
            await eventually(lambda: statuses(standby, reader, whole), {403})
            assert not any(token in caplog.text for token in (reader, tenant, scraper))
        finally:
            for replica in replicas:
                replica.cancel()
                with suppress(asyncio.CancelledError):
                    await replica


async def test_the_page_shows_a_job_its_congestion_and_a_hand_edit_but_no_secret(site):
    listener, url = listening("http")
    await site.build(clos(rails=1, drift="Report", telemetry={"intervalSeconds": 1}))
    site.start(endpoints={"dashboard": Dashboard(listener)})
    await site.expect("Fabric", "f", "Converged")
    await site.expect_gate()
    await site.submit("red", "train", [0, 1])
    await site.author("blue", "theirs", [3, 4])
    await site.expect_running_pods("red", 2)
    twin, ports = site.twins["leaf-0-0"], [("leaf-0-0", "Ethernet0"), ("leaf-0-0", "Ethernet4")]
    name, entry = next(
        (n, e) for n, e in twin.config["SCHEDULER"].items() if e.get("weight") == "80"
    )
    twin.load("SCHEDULER", name, entry | {"weight": MARKUP, "password": PASSWORD})
    load = traffic_on([topology_of(clos(rails=1))], site.twins.values())
    load.scenario = Scenario([Job("train", ring(ports))], [SlowNic(ports[1], 100)])
    traffic = asyncio.create_task(load.run(speed=10))
    reader = await account(site, "reader", "railwright-reader")
    tenant = await account(site, "tenant", "view", BINDING)

    async with watched_page(url, reader, tenant, refusals=[403]) as page:
        panel, rows = page.locator("#panel"), page.locator("#jobs tbody tr")
        await sign_in(page, f"{url}/#switch=leaf-0-0&colour=congestion", reader)
        await expect(panel.locator(".diff")).to_contain_text(f"-   weight: {MARKUP}+   weight: 80")
        await expect(panel.locator(".diff")).to_contain_text("password: (hidden)")
        await expect(panel.locator("summary").first).to_contain_text("drifted")
        await expect(panel.locator("tbody tr").first).to_contain_text("Pausing")
        await expect(page.locator(".cell[aria-current]")).to_have_accessible_name(
            "leaf-0-0 · Drifted · Pausing · drifted · 1 entry pending · red 2 ports"
        )
        await expect(page.locator("#map line")).to_have_count(2)
        await expect(panel).to_contain_text("ProvedUnknownField")
        await expect(page.locator("#notices")).to_have_text(
            "Besides what is drawn here, 1 problem must be fixed; see Needs attention."
        )
        await expect(rows).to_have_count(2)
        assert PASSWORD not in await page.content()

        await page.locator("#sign-out").click()
        await sign_in(page, f"{url}/#fabric=f", tenant)
        await expect(rows).to_have_count(1)
        await expect(page.locator("#topology")).to_be_hidden()
        await expect(rows.locator("td").nth(4)).to_contain_text(" s")
        await rows.get_by_text("train").click()
        await expect(panel).to_contain_text("of the ideal")
        await expect(panel).to_contain_text("PFC pauses")
        assert "theirs" not in await page.content()
    traffic.cancel()

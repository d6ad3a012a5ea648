"""Who is shown to have a contested port, and who is told."""

import aiohttp
from playwright.async_api import expect

from railwright.cli.status.work import show
from railwright.k8s.store import API_KINDS
from railwright.operator.dashboard.views import ClusterViews
from railwright.operator.manager import Dashboard
from railwright.operator.summary import summaries
from tests.operator.dashboard.browser import sign_in, watched_page
from tests.operator.dashboard.fabric import store_of
from tests.operator.dashboard.test_dashboard import (
    BINDING,
    Caller,
    account,
    listening,
)


async def test_a_refused_tenant_has_no_contested_port_and_learns_of_no_other(site, capsys):
    listener, url = listening("http")
    await site.build()
    site.start(gate=False, endpoints={"dashboard": Dashboard(listener)})
    await site.expect("Fabric", "f", "Converged")
    await site.author("blue", "theirs", [0, 1])
    await site.expect("FabricIntent", "theirs", "Isolated", "blue")
    await site.author("red", "ours", [0, 1])
    await site.expect("FabricIntent", "ours", "PortConflict", "red")
    red, blue = site.namespace("red"), site.namespace("blue")
    reader = await account(site, "reader", "railwright-reader")
    tenant = await account(site, "tenant", "view", BINDING)

    async with watched_page(url, reader, tenant, refusals=[403]) as page:
        panel = page.locator("#panel")
        await sign_in(page, f"{url}/#switch=leaf-0-0", reader)
        await expect(page.locator(".cell[aria-current]")).to_have_accessible_name(
            "leaf-0-0 · Converged · blue 2 ports"
        )
        await expect(panel.locator("details tbody tr").first).to_contain_text("bluewanted by red")
        await page.goto(f"{url}/#fabric=f&job={red}/ours")
        await expect(panel).to_contain_text(f"Blocked by{blue}/theirs")
        await expect(panel).to_contain_text(f"also claimed by {blue}/theirs")

    async with aiohttp.ClientSession() as session:
        paths = [f"?namespace={red}", f"/f/jobs?namespace={red}", f"/f/jobs/{red}/ours"]
        seen = [await Caller(session)(f"{url}/api/v1/fabrics{path}", tenant) for path in paths]
    assert [status for status, _ in seen] == [200] * 3
    assert "PortConflict" in str(seen)
    assert "blue" not in str(seen)
    assert "theirs" not in str(seen)

    # A replica that does not lead, and `status`, have only the intents to go by.
    items = [item for kind in API_KINDS.values() for item in await site.kube.list(kind)]
    standby = ClusterViews(await store_of(items), [], lambda: True, {})
    assert (await standby.overview("f")).switches[0].tenants == {"blue": 2}
    port = (await standby.switch("f", "leaf-0-0")).ports[0]
    assert (port.tenant, port.wanted_by) == ("blue", ["red"])
    show(*await summaries(site.kube, None))
    assert f"In the way  {red}/ours wants ports of {blue}/theirs\n" in capsys.readouterr().out

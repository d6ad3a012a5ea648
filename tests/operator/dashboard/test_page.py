"""The page in Chromium, at 2,000 switches and 1,000 jobs, some with names that look like markup."""

from ipaddress import IPv4Address

from playwright.async_api import expect

from railwright.k8s import access
from railwright.k8s.transport import KubeError
from railwright.operator.dashboard import views
from tests.fabrics import HWSKU, clos, intent, resource
from tests.operator.dashboard.browser import sign_in, watched_page
from tests.operator.dashboard.fabric import TOKEN, Reviews, reported, serving, store_of

MARKUP = "<img src=x onerror=alert(1)>\"'</td>&amp;"
LEAVES, SPINES, JOBS = 1920, 80, 1000
TENANTS = ["constructor", *(f"team-{n}" for n in range(19))]


def switch(name, role, number, peers):
    ports = [{"name": f"Ethernet{4 * n}", "peer": peer} for n, peer in enumerate(peers)]
    if role == "Leaf":
        ports[0]["addresses"] = [f"{IPv4Address('10.128.0.0') + 2 * number}/31"]
    place = {"role": role, "site": ("east", "west")[number % 2], "plane": number // 2 % 2}
    spec = {"fabric": "f", "hwsku": HWSKU, "sonicVersion": "202605", "ports": ports, **place}
    return resource("Switch", name, {**spec, "management": {"address": f"{name}.invalid"}})


def large_fabric():
    yield reported(clos(underlay="External")[0], "Converged")
    yield from (resource("Tenant", name, {"namespaces": [name]}) for name in TENANTS)
    for n in range(LEAVES):
        uplink = {"switch": f"spine-{n % SPINES}", "port": f"Ethernet{n // SPINES * 4}"}
        peers = [{"node": f"n{n}", "nic": MARKUP}, uplink, {"external": MARKUP}]
        verdict = (MARKUP, MARKUP) if n == 7 else ("Converged",)
        yield reported(
            switch(f"leaf-{n}", "Leaf", n, peers), *verdict, ready=n != 7, version=MARKUP
        )
    for n in range(SPINES):
        peers = [
            {"switch": f"leaf-{leaf}", "port": "Ethernet4"} for leaf in range(n, LEAVES, SPINES)
        ]
        yield reported(switch(f"spine-{n}", "Spine", n, peers), "Converged")
    for n in range(JOBS):
        workload = {"kind": MARKUP, "name": MARKUP if n == 7 else f"job-{n}", "uid": str(n)}
        prediction = {"share": f"{n % 100}%", "busBandwidth": "310 GB/s", "advice": MARKUP}
        job = intent(f"{TENANTS[n % 20]}/job-{n}", [n], workload=workload)
        yield reported(job, "Isolated", gateSeconds=n / 100, prediction=prediction)


async def test_a_large_fabric_can_be_searched_walked_and_linked_to_and_names_stay_text(monkeypatch):
    monkeypatch.setattr(access, "CACHE_SECONDS", 0)
    monkeypatch.setattr(views, "SHARED_SECONDS", 0)
    store, reviews, is_current = await store_of(large_fabric()), Reviews(), True
    async with (
        serving(store, {}, reviews, lambda: is_current) as url,
        watched_page(url, TOKEN, refusals=[401, 404, 503]) as page,
    ):
        panel, notices, keys = page.locator("#panel"), page.locator("#notices"), page.keyboard
        lit, rows = page.locator(".cell:not(.dimmed)"), page.locator("#jobs tbody tr")

        async def refresh():
            await page.evaluate("dispatchEvent(new Event('visibilitychange'))")

        await sign_in(page, url + "#switch=leaf-7", "another")
        await expect(page.locator("#refusal")).to_contain_text("does not accept this token")
        await page.locator("#token").fill(f" {TOKEN} ")
        await keys.press("Enter")

        await expect(panel.locator(".state")).to_have_text(MARKUP)
        assert (await panel.text_content()).count(MARKUP) == 6
        await expect(lit).to_have_count(LEAVES + SPINES)
        await expect(page.locator(".plane > summary").last).to_have_text(
            "Site west · Plane 1500 switches"
        )
        await expect(page.locator(".tier .caption").last).to_have_text(
            "480 leaves · 480 cables up, 192 Tb/s"
        )
        await expect(page.locator("#map line")).to_have_count(1)
        await expect(rows).to_have_count(50)
        # With no leader, what only a leader knows is not shown as none.
        await expect(notices).to_contain_text("leader did not answer")
        await expect(page.locator("#summary strong")).to_have_text(
            ["Converged", "1,999 of 2,000", "1,000 of 1,000", "–", "–"]  # noqa: RUF001
        )

        await panel.locator("a", has_text=MARKUP).click()
        await expect(panel.locator("h2")).to_have_text(MARKUP)
        await expect(panel).to_contain_text(f"Would help{MARKUP}")
        await expect(lit).to_have_count(1)
        assert page.url == url + "#fabric=f&job=team-6/job-7"
        assert await page.locator("img").count() == 1

        await keys.press("/")
        await keys.insert_text("spine-7")
        await expect(lit).to_have_count(11)
        await keys.press("Enter")
        await expect(page.locator("#map line")).to_have_count(LEAVES // SPINES)
        await page.locator(".cell[aria-current]").focus()
        for key in ("ArrowRight", "Enter"):
            await keys.press(key)
        await expect(panel.locator("h2")).to_have_text("spine-11")

        await page.goto(url + "#fabric=f&only=constructor&sort=-gate&switch=gone")
        await expect(lit).to_have_count(JOBS // 20)
        await expect(rows.first).to_contain_text("job-999")
        await expect(panel).to_contain_text("There is no Switch gone in Fabric f")
        await page.set_viewport_size({"width": 380, "height": 700})
        assert await page.evaluate("document.documentElement.scrollWidth") == 380

        is_current = False
        await refresh()
        await expect(notices).to_contain_text("lost touch with the cluster")
        reviews.error = KubeError("away")
        await refresh()
        await expect(notices).to_contain_text("This is how things were at")
        await expect(rows).to_have_count(50)

        await page.locator("#sign-out").click()
        assert await page.evaluate("sessionStorage.length") == 0
        assert "team-" not in await page.content()

"""Nothing that is stalled or unknown leaves the page or `status` saying that all is well."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from railwright.api.kinds import KINDS
from railwright.cli.status.work import show
from railwright.operator.dashboard import views
from railwright.operator.summary import summarise
from railwright.planner.planner import Planner
from tests.fabrics import HWSKU, clos, intent, resource
from tests.operator.dashboard.browser import sign_in, watched_page
from tests.operator.dashboard.fabric import TOKEN, Reviews, reported, serving, store_of

CLEAR = "Every resource is Ready."


def sound():
    return [reported(document, "Valid") for document in (*clos(rails=1), intent("red/a", [0]))]


def stalled(document):
    return reported(document, "Trouble", "mend it", ready=False)


def named(name):
    return next(document for document in sound() if document["metadata"]["name"] == name)


def having(name, kind, status):
    conditions = (document := named(name))["status"]["conditions"]
    conditions.append(conditions[0] | {"type": kind, "status": status, "reason": "Trouble"})
    return document


def with_metadata(name, **metadata):
    (document := named(name))["metadata"].update(metadata)
    return document


TROUBLES = [
    (stalled(named("blue")), "Trouble"),
    (stalled(named("bulk")), "Trouble"),
    (stalled(resource("Platform", "p", {"hwsku": HWSKU})), "Trouble"),
    (stalled(intent("blue/dedicated", [3], standing="Dedicated")), "Trouble"),
    (stalled(intent("blue/idle", [3], standing="Idle")), "Trouble"),
    (stalled(intent("blue/astray", [3], fabric="absent")), "Trouble"),
    (stalled(resource("Fabric", "g", named("f")["spec"])), "Trouble"),
    (stalled(resource("Switch", "s", named("spine-0")["spec"] | {"fabric": "absent"})), "Trouble"),
    (having("leaf-0-0", "Cabled", "Unknown"), "Trouble"),
    (having("leaf-0-0", "Proved", "Unknown"), "Trouble"),
    (having("f", "Gated", "False"), "Trouble"),
    (with_metadata("blue", generation=2), "Unreported"),
    (with_metadata("blue", deletionTimestamp="2026-01-01T00:00:00Z"), "Deleting"),
]
SHOWN_IN_A_ROW = [(having("leaf-0-0", kind, "False"), "Trouble") for kind in ("Cabled", "Proved")]


def beside_the_sound(document):
    name = document["metadata"]["name"]
    return [*(other for other in sound() if other["metadata"]["name"] != name), document]


def summary_of(documents):
    objects = {kind: [d for d in documents if d["kind"] == kind] for kind in KINDS}
    lease = {
        "holderIdentity": "a",
        "leaseDurationSeconds": 3600,
        "renewTime": datetime.now(UTC).isoformat(),
    }
    fabric = next(item for item in objects["Fabric"] if item["metadata"]["name"] == "f")
    return summarise(fabric, objects, [], {None: lease}, {})


@pytest.mark.parametrize(("document", "reason"), TROUBLES + SHOWN_IN_A_ROW)
def test_status_names_it_once(document, reason, capsys):
    assert summary_of(sound()).is_all_clear
    summary = summary_of(beside_the_sound(document))
    show(summary)
    (line,) = (line for line in capsys.readouterr().out.splitlines() if f"1 {reason} (" in line)
    assert f"{document['metadata']['name']})" in line
    assert not summary.is_all_clear


async def test_the_page_names_it(monkeypatch):
    monkeypatch.setattr(views, "SHARED_SECONDS", 0)
    store, is_current = await store_of(sound()), True
    monitor = SimpleNamespace(switches={}, totals=lambda _: None)
    led = [SimpleNamespace(planner=Planner(store.inventory.topologies["f"]), monitor=monitor)]
    async with (
        serving(store, led, Reviews(), lambda: is_current) as url,
        watched_page(url, TOKEN) as page,
    ):
        panel = page.locator("#panel")

        async def expect_of(documents, text):
            store.objects = (await store_of(documents)).objects
            await page.evaluate("dispatchEvent(new Event('visibilitychange'))")
            await expect(panel).to_contain_text(text)

        await sign_in(page, url, TOKEN)
        for document, reason in TROUBLES + SHOWN_IN_A_ROW:
            await expect_of(sound(), CLEAR)
            metadata = document["metadata"]
            key = "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))
            await expect_of(beside_the_sound(document), f"{reason}{document['kind']} {key}")
            await expect(panel).not_to_contain_text(CLEAR)

        is_current = False
        await expect_of(sound(), "The present state is not known.")
        is_current = True
        await expect_of(sound(), CLEAR)
        led.clear()
        await expect_of(sound(), "The present state is not known.")

        # A tenant is told of its own alone, even where its first fabric does not exist.
        everything = [*sound(), *(document for document, _ in TROUBLES[2:6])]
        await expect_of([*everything, stalled(intent("red/secret", [1]))], "red/secret")
        await page.goto(url + "#namespace=blue")
        await expect(page.locator("#fabric")).to_have_value("absent")
        await expect(panel).to_contain_text("FabricIntent blue/dedicated")
        await expect(panel).to_contain_text("blue/astray")
        assert "secret" not in await page.content()
        assert "Platform" not in await page.content()

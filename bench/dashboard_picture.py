"""Takes the README's picture of the dashboard, with simulated switches and traffic.

It needs Chromium on PATH, and Playwright from the `dev` extra.
"""

import argparse
import asyncio
import sys
from pathlib import Path

from playwright.async_api import async_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from railwright.executor.shared import Timing
from railwright.k8s.kinds import JOB, NAMESPACE
from railwright.lab.sandbox import Sandbox, batch_job, pod_on, sandbox
from railwright.lab.twin.load.scenario import Scenario, SlowNic
from railwright.operator.controller import Settings
from tests.fabrics import clos, load, resource, spec_of
from tests.operator.dashboard.browser import launch, sign_in
from tests.operator.site import condition, gpu_pod

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "dashboard.png"
JOBS = {
    "language/pretrain": range(0, 10),
    "vision/diffusion": range(10, 16),
    "speech/transcribe": range(16, 19),
    "language/distill": range(19, 23),
    "ranking/embeddings": range(24, 30),
}
TENANTS = sorted({key.partition("/")[0] for key in JOBS})
SLOW_PORT, EDITED = ("leaf-1-2", "Ethernet12"), "leaf-1-2"


def resources():
    fabric = {"drift": "Report", "telemetry": {"intervalSeconds": 10}}
    documents = clos(nodes=32, rails=4, per_leaf=8, spines=8, **fabric)
    for document in documents:
        if document["kind"] == "Switch":
            document["spec"]["fabric"] = "training"
    spec_of(documents, "f")["layout"] = {"rails": "Aligned"}
    documents[0]["metadata"]["name"] = "training"
    tenants = (resource("Tenant", name, {"namespaces": [name]}) for name in TENANTS)
    return [*(document for document in documents if document["kind"] != "Tenant"), *tenants]


async def submit(box: Sandbox, key, nodes):
    namespace, name = key.split("/")
    pod = pod_on([f"n{n}" for n in nodes], *gpu_pod()["containers"])
    await box.client.create(JOB, batch_job(namespace, name, pod, len(nodes)))


async def stage(box: Sandbox):
    """Sets up five jobs, a slow NIC, and a scheduler weight that has been changed by hand."""

    def have(reason, count):
        return lambda found: sum(condition(item)["reason"] == reason for item in found) == count

    for name in TENANTS:
        await box.client.create(NAMESPACE, {"metadata": {"name": name}})
    await box.apply(box.twins.manifests)
    await box.until("Fabric", have("Converged", 1), "the fabric is Ready")
    for count, (key, nodes) in enumerate(JOBS.items(), 1):
        await submit(box, key, nodes)
        await box.until("FabricIntent", have("Isolated", count), f"{key} is Ready")
    box.twins.traffic.scenario = Scenario(faults=[SlowNic(SLOW_PORT, gbps=100)])
    twin = box.twins.server.switches[EDITED]
    name, entry = next(
        (n, e) for n, e in twin.config["SCHEDULER"].items() if e.get("weight") == "80"
    )
    twin.load("SCHEDULER", name, entry | {"weight": "40"})


async def main(out: Path, keep: bool):
    settings = Settings(timing=Timing(reread=20))
    async with sandbox(load(resources()), settings, delays=False) as box:
        await stage(box)
        traffic = asyncio.create_task(box.run_load("AllToAll"))
        token = await box.reader_token()
        print(box.dashboard_url, token, sep="\n", flush=True)
        async with async_playwright() as playwright, await launch(playwright) as browser:
            page = await browser.new_page(viewport={"width": 1360, "height": 850})
            await sign_in(page, f"{box.dashboard_url}#switch={EDITED}", token)
            for selector in ("#panel .diff", "#panel .level:text('Pausing')", ".gauge >> nth=4"):
                await page.locator(selector).first.wait_for(timeout=180_000)
            await page.screenshot(path=out)
        if keep:
            await traffic
        traffic.cancel()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=PICTURE)
    parser.add_argument("--keep", action="store_true", help="leave it running, to look around")
    asyncio.run(main(**vars(parser.parse_args())))

"""One site for the whole run, on the example fabric. Each test leaves it with no job."""

import os
from pathlib import Path

import pytest
import pytest_asyncio

from railwright.k8s.kinds import JOB
from railwright.lab.cluster import ClusterError
from railwright.lab.demos.two_tenants import EXAMPLE
from railwright.lab.kubelet_site import kubelet_site
from railwright.lab.kubelets import require_machine
from railwright.lab.kubelets.inside import KERNEL_SETTINGS
from railwright.topology.inputs import from_files
from tests.shared import ROOT

FABRIC = from_files([EXAMPLE / "fabric"])
TENANTS = ("vision", "speech")


def kernel_settings():
    return {name: Path("/proc/sys", name).read_text() for name in KERNEL_SETTINGS}


@pytest.fixture(scope="session")
def kernel_settings_before():
    return kernel_settings()


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def _site(request, kernel_settings_before):
    if any(item.path.parent != Path(__file__).parent for item in request.session.items):
        pytest.skip("would take other tests into its network; run `make test-kubelets`")
    try:
        require_machine()
    except ClusterError as error:
        if not os.environ.get("CI"):
            pytest.skip(str(error))
    async with kubelet_site(ROOT, FABRIC, print) as site:
        yield site


@pytest_asyncio.fixture(loop_scope="session")
async def site(_site):
    yield _site
    for job in await _site.client.list(JOB):
        await _site.client.delete(JOB, job["metadata"]["name"], job["metadata"]["namespace"])

    def have_gone(pods):
        return not any(pod["metadata"]["namespace"] in TENANTS for pod in pods)

    await _site.until("Pod", have_gone, "the tenants' pods have gone")
    await _site.until("FabricIntent", lambda intents: not intents, "their intents have gone")

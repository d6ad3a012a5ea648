from contextlib import AsyncExitStack

import pytest

from railwright.api.crds import crds_yaml
from railwright.app.twins import SECRET
from railwright.kube import store
from tests.operator.site import Site


@pytest.fixture(scope="session")
def crds(control_plane):
    control_plane.kubectl("apply", "--server-side", "-f", "-", input=crds_yaml())
    control_plane.kubectl("wait", "--for=condition=Established", "crd", "--all")
    control_plane.kubectl("create", "namespace", SECRET["namespace"])


@pytest.fixture
async def site(crds, kube, monkeypatch):
    monkeypatch.setattr(store, "QUIET_SECONDS", 0.1)
    async with AsyncExitStack() as stack:
        yield Site(kube, stack)

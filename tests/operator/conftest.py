from contextlib import AsyncExitStack

import pytest

from railwright.executor import priority
from railwright.k8s import store
from railwright.operator.reconcilers import gate
from railwright.operator.sources import departures, workloads
from tests.operator.chart import install
from tests.operator.site import Site


@pytest.fixture(scope="session")
def release(control_plane, tmp_path_factory):
    return install(control_plane, tmp_path_factory.mktemp("release"))


@pytest.fixture
async def site(release, kube, monkeypatch):
    monkeypatch.setattr(store, "QUIET_SECONDS", 0.1)
    monkeypatch.setattr(gate, "EXPLAIN_SECONDS", 0.2)
    monkeypatch.setattr(priority, "EXPECTED_SECONDS", 0.2)
    monkeypatch.setattr(departures, "RECHECK_SECONDS", 0.2)
    monkeypatch.setattr(workloads, "REREAD_SECONDS", 1)
    monkeypatch.setattr(gate, "WITHDRAW_SECONDS", 0.5)
    async with AsyncExitStack() as stack:
        yield Site(kube, release, stack)

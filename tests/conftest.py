"""Fixtures for the whole suite. Imports wait, so that a test starts with no more than it needs."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from railwright.kube.client import KubeClient
    from railwright.lab.cluster import ControlPlane
    from tests.yang_audit import Audit


@pytest.fixture(scope="session")
def yang_audit() -> Iterator[Audit]:
    from tests.yang_audit import Audit

    with pytest.MonkeyPatch.context() as patch:
        yield Audit(patch)


@pytest.fixture(autouse=True)
def _valid_yang(yang_audit: Audit) -> Iterator[None]:
    """Whatever a test has the product render or plan must pass SONiC's own models."""
    yield
    assert yang_audit.faults() == []


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory: pytest.TempPathFactory) -> Iterator[ControlPlane]:
    """One real cluster for the whole run: a test deletes what others could trip over."""
    from railwright.lab.cluster import ControlPlane

    with ControlPlane(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
async def kube(control_plane: ControlPlane) -> AsyncIterator[KubeClient]:
    """The administrator's client."""
    from railwright.kube.client import KubeClient

    control_plane.check()
    async with KubeClient.connect(control_plane.kubeconfig) as client:
        yield client

"""Fixtures for the whole suite. Imports wait, so that a test starts with no more than it needs."""

from __future__ import annotations

import os
import signal
from collections.abc import AsyncIterator, Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_timeout import Settings

    from railwright.k8s.client import KubeClient
    from railwright.lab.cluster import ControlPlane
    from tests.yang_audit import Audit

LONG_FORMS = ("RAILWRIGHT_SEEDS", "RAILWRIGHT_FUZZ")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    # A shell starts background jobs with SIGINT ignored. Commands that the tests start would
    # inherit that, and never react to Ctrl-C.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # A long form runs for as long as it is asked to, unless --timeout is given.
    if config.option.timeout is None and any(name in os.environ for name in LONG_FORMS):
        config.option.timeout = 0


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer(settings: Settings) -> Generator[None, bool, bool]:
    """Repeats the alarm, since clean-up such as `Popen.__exit__` can hang on the same process."""
    is_set = yield
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        signal.setitimer(signal.ITIMER_REAL, settings.timeout, min(settings.timeout, 60))
    return is_set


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
    from railwright.k8s.client import KubeClient

    control_plane.check()
    async with KubeClient.connect(control_plane.kubeconfig) as client:
        yield client

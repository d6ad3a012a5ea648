import pytest

from railwright.operator.kueue import admission
from railwright.operator.sources import kueue
from tests.operator.kueue.queue import Queue


@pytest.fixture
async def queue(site, monkeypatch):
    monkeypatch.setattr(admission, "EXPLAIN_SECONDS", 0.2)
    monkeypatch.setattr(admission, "RECHECK_SECONDS", 0.3)
    monkeypatch.setattr(kueue, "DISCOVERY_SECONDS", 0.3)
    return await Queue(site).ready()

import pytest

from tests.operator.shards.split import Split


@pytest.fixture
async def split(site):
    replicas = Split(site)
    site.defer(replicas.stop_all)
    return replicas

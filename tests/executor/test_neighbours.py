"""A host can plant an IPv6 neighbour, so routine reads look for one, and no job's read does."""

import pytest

from railwright.executor import reading
from railwright.executor.priority import NEVER_DEFER
from railwright.operator.reconcilers.proofs import Proofs
from tests.executor.lab import lab_of
from tests.fabrics import clos, intent

LEAF = "leaf-0-0"


@pytest.mark.parametrize("ipv6", [False, True])
async def test_a_planted_neighbour_is_read_once_and_still_reported_after_a_job(monkeypatch, ipv6):
    reads, read = [], reading.read_interfaces
    monkeypatch.setattr(reading, "read_interfaces", lambda c: reads.append(c) or read(c))
    documents = clos(3, rails=1, ipv6=ipv6)
    async with lab_of(documents) as lab:
        lab.twins[LEAF].interfaces.neighbours.add(("Ethernet8", "fd00::1"))
        await lab.apply([*documents, intent("red/a", [0, 1])])
        assert lab.sent
    proofs = Proofs(lab.planner, lambda _: None, NEVER_DEFER)
    proofs.touched(lab.twins)
    await proofs.work.drain()
    expected = (1, "NeighbourLingers") if ipv6 else (0, "Proved")
    assert (len(reads), proofs.condition(LEAF).reason) == expected

"""The short form of bench/chaos.py."""

import pytest

from tests.operator.chaos import run
from tests.operator.chaos.reboots import MANNERS


@pytest.mark.parametrize(("shards", "backend"), [(False, "Acl"), (True, "Acl"), (False, "Vrf")])
async def test_no_fault_breaks_a_promise(site, tmp_path, shards, backend):
    report = await run.run_chaos(site, tmp_path, kills=3, seed=0, shards=shards, backend=backend)
    assert report.violations == []
    assert bool(report.kills[run.OF_A_FABRIC] + report.kills[run.OF_A_PLANE]) == shards
    moments = run.AT_A_RELEASE, run.DURING_A_SET, run.SET_IN_TRANSIT
    assert [moment for moment in moments if not report.kills[moment]] == []
    events = [
        *(manner.name for manner in MANNERS),
        run.SHORT_PAUSES,
        run.LONG_PAUSES,
        "Tenants added",
        "Tenants deleted",
        "releases of no Tenant's pods",
        "handovers",
    ]
    assert [event for event in events if not report.seen[event]] == []

"""The short form of bench/chaos.py."""

from tests.operator import chaos
from tests.operator.chaos_reboots import MANNERS


async def test_no_fault_breaks_a_promise(site, tmp_path):
    report = await chaos.run_chaos(site, tmp_path, kills=3, seed=0)
    assert report.violations == []
    moments = chaos.AT_A_RELEASE, chaos.DURING_A_SET, chaos.SET_IN_TRANSIT
    assert [moment for moment in moments if not report.kills[moment]] == []
    events = [
        *(manner.name for manner in MANNERS),
        chaos.SHORT_PAUSES,
        chaos.LONG_PAUSES,
        "Tenants added",
        "Tenants deleted",
        "releases of no Tenant's pods",
        "handovers",
    ]
    assert [event for event in events if not report.seen[event]] == []

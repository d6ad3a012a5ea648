"""The short form of bench/chaos.py."""

from tests.operator.chaos import AT_A_RELEASE, DURING_A_SET, SET_IN_TRANSIT, run_chaos


async def test_killing_the_leader_breaks_no_promise(site, tmp_path):
    report = await run_chaos(site, tmp_path, kills=3, seed=0)
    assert report.violations == []
    assert all(report.kills[moment] for moment in (AT_A_RELEASE, DURING_A_SET, SET_IN_TRANSIT))
    assert report.seen["handovers"]

"""The short form of bench/chaos.py."""

from tests.operator.chaos import AIMS, run_chaos


async def test_killing_the_leader_breaks_no_promise(site, tmp_path):
    report = await run_chaos(site, tmp_path, kills=len(AIMS), seed=0)
    assert report.violations == []
    assert report.kills["in all"] == len(AIMS)
    assert report.seen["releases"] >= 9

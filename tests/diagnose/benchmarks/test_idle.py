"""Runs that put nothing on the fabric: built without MPI, of one rank, or stalled."""

import random
import re

import pytest

from tests.diagnose.benchmarks.logs import RULE, SIZES, cause, nccl, only, perftest, read


def shuffled(texts, seed):
    """Each process's lines stay in their order."""
    rng, queues = random.Random(seed), [text.splitlines(keepends=True) for text in texts]
    turns = [queue for queue in queues for _ in queue]
    rng.shuffle(turns)
    return "".join(queue.pop(0) for queue in turns)


@pytest.mark.parametrize("named", [False, True])
def test_whole_tests_in_one_log_are_whole_however_their_lines_fall(named):
    texts = [nccl(10.0 + n, (f"n{n}",), named=named, sizes=SIZES[:3]) for n in range(3)]
    for text in ("".join(texts), *(shuffled(texts, seed) for seed in range(100))):
        log = read(text)
        assert log.failures == (), text
        assert sorted(run.hosts for run in log.runs) == [("n0",), ("n1",), ("n2",)], text
        assert [len(run.rows) for run in log.runs] == [3, 3, 3]
        assert max(run.peak.best for run in log.runs) == 12
    assert not any(run.is_mixed for run in read("".join(texts)).runs)
    assert all(run.is_mixed for run in read(shuffled(texts, 0)).runs)


def test_one_of_them_that_stops_is_still_cut_short():
    whole, other = (nccl(hosts=(host,), sizes=SIZES[:3]) for host in ("n0", "n1"))
    for seed in range(30):
        text = shuffled([whole, other[: other.index("\n     4194304") + 1]], seed)
        assert "stopped at 2,097,152 bytes" in cause(text), text


def test_two_processes_may_write_parts_of_their_rows_on_one_line():
    lines = zip(*(nccl(rate, (host,)).splitlines() for rate, host in ((9.0, "a"), (8.0, "b"))), strict=True)  # fmt: skip
    text = "".join(
        f"{one}\n{other}\n" if "#" in one else f"{one[:52]}{other[:52]}{one[52:]}\n{other[52:]}\n"
        for one, other in lines
    )
    assert sorted((run.peak.best, len(run.rows)) for run in read(text).runs) == [(8, 14), (9, 14)]


def test_one_rank_is_no_failure_and_has_no_figure():
    text = nccl(hosts=("n0",), per_host=1)
    for run in map(only, (text, text[text.index("#       size") :])):
        assert (list(run.ranks), run.test, run.figure) == ([1], "", None)
    assert only(nccl(hosts=("n0",), per_host=1, named=True)).test == "AllReduce"


@pytest.mark.parametrize("stalled", [{2**33}, {2**25}, set(SIZES)])
def test_nccl_tests_that_falls_to_zero_has_stalled(stalled):
    text = nccl(lambda size: 0.001 if size in stalled else 40)
    assert cause(text).startswith(f"stalled: nccl-tests measured 0.00 GB/s at {min(stalled):,}")


def test_small_messages_round_to_zero_without_a_stall():
    rates = {256: 0.02, 512: 0.001, 1024: 0.1}
    assert only(nccl(rates.get, sizes=[*rates])).peak.best == 0.1


def intervals(*rates):
    rows = "".join(f" 65536  {5000 * (r != '0.00')}  0.00  {r}  0.700000\n" for r in rates)
    return re.sub(f" 65536 .*\n{RULE}\n", rows, perftest())


@pytest.mark.parametrize("after", [["0.00"], ["0.00", "390.00"], ["-nan"]])
def test_perftest_that_falls_to_zero_has_stalled_even_if_it_recovers(after):
    (failure,) = read(intervals("392.00", *after)).failures
    assert (failure.line, failure.cause.partition(":")[0]) == (11, "stalled")
    assert "stalled" in cause(perftest({1024: 90, 2048: 0}))


def test_intervals_before_the_traffic_starts_are_no_stall():
    assert only(intervals("0.00", "0.00", "392.00")).peak.best == 49

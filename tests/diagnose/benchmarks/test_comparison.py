from functools import cache

import pytest

from railwright.cli.check_benchmark.work import compare_runs
from railwright.cli.shared.named_job import find_job
from railwright.diagnose.benchmarks.results import most_significant
from railwright.predict.collectives import PAYLOAD_SHARE
from tests.diagnose.benchmarks.logs import SIZES, nccl, perftest, read
from tests.fabrics import clos, intent, load, spec_of

NIC = 400 * PAYLOAD_SHARE / 8
NEAR, FAR = ("n0", "n1"), ("n2", "n3")
"""Two jobs: on one leaf of each rail, and on two."""


@cache
def inputs():
    documents = clos(6, rails=2, per_leaf=3, spines=4)
    return load([*documents, intent("red/near", [0, 1]), intent("red/far", [2, 3])])


def judge(text, job="near", resources=None):
    resources = resources or inputs()
    return most_significant(compare_runs(read(text), resources, find_job(resources, job)))


def outcome(text, job="near", resources=None):
    judgement = judge(text, job, resources)
    return judgement.verdict, judgement.cause


def test_a_run_at_the_rate_of_its_nics_has_no_cause():
    judgement = judge(nccl(1.9 * NIC))
    assert (judgement.verdict, judgement.cause) == ("AsPredicted", None)
    assert judgement.figures.predicted == pytest.approx(2 * NIC, rel=0.02)
    assert "NCCL_ALGO=Ring" in judge(nccl(3 * NIC)).next_steps[0]


def test_a_steady_shortfall_is_the_hosts_only_where_no_link_is_shared():
    assert outcome(nccl(10.0)) == ("Slower", "Host")
    assert outcome(nccl(10.0, FAR), "far") == ("Slower", "Unknown")


def test_nccls_own_words_and_the_shape_of_the_curve_decide_across_leaves():
    def with_message(words, busbw=10.0):
        return outcome(f"n2:1:1 [0] NCCL {words}\n{nccl(busbw, FAR)}", "far")

    channel = "INFO Channel 00/0 : 1[1] -> 2[0] [send] via NET"
    assert with_message("INFO Using network Socket") == ("Slower", "Host")
    assert with_message(f"{channel}/IB/1") == ("Slower", "Host")
    assert with_message(f"{channel}/IB/1/GDRDMA") == ("Slower", "Unknown")
    assert with_message("WARN NET/IB : nic0:1 Got async event : port error") == ("Slower", "Fabric")
    dips = nccl(lambda size: 5 if size == 2**31 else 10, FAR)
    assert outcome(dips, "far") == ("Slower", "Fabric")


def test_a_fabric_that_the_model_expects_to_be_slow_is_blamed_with_its_link():
    thin = load([*clos(4, rails=1, per_leaf=2, spines=1), intent("red/thin", range(4))])
    assert outcome(nccl(NIC, NEAR + FAR, 1), "thin", thin) == ("AsPredicted", None)
    # In this order of ranks, two flows share each uplink.
    judgement = judge(nccl(NIC / 2, ("n0", "n2", "n1", "n3"), 1), "thin", thin)
    assert (judgement.verdict, judgement.cause) == ("AsPredicted", "Fabric")
    assert "spine-0" in judgement.reasons[0]


def test_a_run_without_its_profiles_queue_pairs_is_recognised():
    documents = clos(16, rails=1, per_leaf=2, spines=2)
    spec_of(documents, "bulk")["nic"] = {"queuePairs": 64}
    hashed = load([*documents, intent("red/wide", range(16))])
    text = nccl(NIC / 2, [f"n{n}" for n in (*range(0, 16, 2), *range(1, 16, 2))], 1)
    assert outcome(text, "wide", hashed) == ("Slower", "Fabric")
    said = "n0:1:1 [0] NCCL INFO NCCL_IB_QPS_PER_CONNECTION set by environment to {}.\n"
    assert outcome(said.format(1) + text, "wide", hashed) == ("AsPredicted", "Fabric")
    assert outcome(said.format(64) + text, "wide", hashed) == ("Slower", "Unknown")


def test_the_estimate_follows_the_ranks_that_ran():
    one_rail = judge(nccl(NIC, per_host=1))
    assert (one_rail.verdict, "2 of its 4 ports" in one_rail.reasons[-1]) == ("AsPredicted", True)
    assert outcome(nccl(2 * NIC, per_host=8)) == ("AsPredicted", None)
    assert outcome(nccl(2 * NIC, ("pod-a", "pod-b"))) == ("AsPredicted", None)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (nccl(hosts=("a", "b", "c")), "The log has 6 ranks on 3 hosts, and red/near has NICs for 4"),
        (nccl(hosts=FAR), "It ran on n2, n3, which red/near does not have"),
        (nccl(hosts=("n0",), per_host=4), "It ran on one host"),
        (nccl(sizes=SIZES[:5]), "Its largest message is 16 MiB"),
        (nccl(test="alltoall", checked=False), "The log does not show which collective"),
        (nccl(test="broadcast", named=True), "The model has no Broadcast"),
        (nccl().replace("3 Group  0", "3 Group  1"), "It ran as 2 separate groups"),
        (perftest(link="IB"), "It ran over InfiniBand"),
        (perftest(ends=["10.128.0.1"] * 2), "Both ends are one NIC"),
        (perftest(ends=["10.128.0.1", "10.128.0.13"]), "It ran over leaf-1-0 Ethernet0 (n3 nic0)"),
        (perftest({4096: 80}), "Its largest message is 4 KiB"),
        (perftest({65536: 780}), "It is faster than a 400G port can be"),
    ],
    ids=lambda value: "log" if "\n" in value else value,
)  # fmt: skip
def test_what_cannot_be_compared_says_why_and_what_to_run(text, reason):
    judgement = judge(text)
    assert (judgement.verdict, judgement.cause) == ("NotComparable", "Unknown")
    assert judgement.reasons[0].startswith(reason)
    assert judgement.next_steps


def test_perftest_is_set_against_the_ports_that_its_addresses_name():
    assert outcome(perftest()) == ("AsPredicted", None)
    both = perftest({65536: 780}, title="RDMA_Write Bidirectional BW Test")
    assert outcome(both) == ("AsPredicted", None)
    assert outcome(perftest({65536: 190}, ends=["10.128.0.1", "10.128.0.5"])) == ("Slower", "Host")
    across = perftest({65536: 190}, ends=["10.128.0.9", "10.128.0.13"])
    assert outcome(across, "far") == ("Slower", "Unknown")


def test_of_several_runs_the_one_that_names_a_cause_speaks_for_the_log():
    assert outcome(nccl(2 * NIC) + nccl(sizes=SIZES[:2]) + nccl(10.0)) == ("Slower", "Host")
    assert outcome(nccl(sizes=SIZES[:2]) + nccl(2 * NIC)) == ("AsPredicted", None)


def test_what_nccl_says_in_one_run_is_not_held_against_the_next():
    slow = nccl(10.0, FAR)
    sockets = slow.replace("#       size", "n2:1:1 [0] NCCL INFO Using network Socket\n# size")
    judgements = compare_runs(read(sockets + slow), inputs(), find_job(inputs(), "far"))
    assert [judgement.cause for judgement in judgements] == ["Host", "Unknown"]

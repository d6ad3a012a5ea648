import re

import pytest

from tests.diagnose.benchmarks.logs import RULE, cause, nccl, only, perftest, prefixed, read
from tests.shared import SHARED, needs_shared

SAMPLES = SHARED / "data" / "benchmark-logs"
SWEEP = {2**power: min(2**power / 100, 390) for power in range(1, 24)}
PREFIXES = [
    "[1,0]<stdout>:",
    "[prterun-n0-51@1,0]<stdout>: ",
    "Tue Mar  4 10:11:{:02} 2025[1,0]<stdout>:",
    "  0: ",
    "[0] ",
    "[default0]:",
    "[pod/bench-launcher-x7/main] 2025-03-04T10:11:{:02}.123456789Z ",
    "2025-03-04T10:11:{:02}.1+01:00 stdout F ",
    "gpu-7.example: ",
    "bench-1  | ",
    "[10:11:{:02}] ",
    "\x1b[36m(Worker pid=12)\x1b[0m ",
    "I0304 run.py:{} ",
]


@needs_shared
@pytest.mark.parametrize(
    ("name", "test", "peak", "rows", "ranks"),
    [
        ("nccl-allreduce-2node", "AllReduce", 31.89, 24, 2),
        ("nccl-allreduce-legacy-8gpu", "AllReduce", 235.26, 34, 8),
        ("nccl-allreduce-v2.17-excerpt", "AllReduce", 333.51, 2, 16),
        ("ib-write-bw-mbytes-interleaved", "RDMA_Write", 23277.91 * 2**20 / 1e9, 23, None),
    ],
)
def test_real_logs_are_read_under_any_launcher(name, test, peak, rows, ranks):
    text = (SAMPLES / f"{name}.txt").read_text()
    run = only(text)
    assert (run.test, run.peak.best, len(run.rows)) == (test, pytest.approx(peak), rows)
    assert not run.is_excerpt
    assert ranks is None or list(run.ranks) == [ranks]
    for prefix in PREFIXES:
        assert only(prefixed(text, prefix)) == run, prefix


@needs_shared
def test_a_real_completion_error_is_no_result():
    text = (SAMPLES / "ib-write-bw-roce-gbits-failed.txt").read_text()
    for prefix in ["", *PREFIXES]:
        assert "Completion with error at client" in cause(prefixed(text, prefix))
    assert "a remote access error" in read(text).failures[1].cause


def test_optional_columns_are_found_by_name():
    assert only(nccl(named=True, timed=True)) == only(nccl(named=True))
    assert only(nccl().replace(" time ", " cputime ")).peak.bandwidths == (40, 40)
    qos = perftest().replace("#bytes ", "#bytes #sl ").replace(" 5000 ", " 3 5000 ")
    assert only(qos).peak.best == 49
    for unit in ("MB", "MiB"):
        assert only(perftest({65536: 1000}, unit=unit)).peak.best == pytest.approx(1.048576)


@pytest.mark.parametrize(
    ("test", "collective"),
    [
        ("all_reduce", "AllReduce"),
        ("all_gather", "AllGather"),
        ("reduce_scatter", "ReduceScatter"),
        ("alltoall", "AllToAll"),
    ],
)
def test_the_table_alone_tells_the_collective_and_the_ranks(test, collective):
    run = only(re.sub("#  Rank.*\n", "", nccl(per_host=8, test=test)))
    assert (run.test, list(run.ranks), run.hosts) == (collective, [16], ())
    assert only(nccl(test=test, named=True, checked=False)).test == collective


def test_what_the_table_does_not_tell_is_not_guessed():
    assert only(nccl(test="alltoall", checked=False)).test == ""
    shortened = re.sub(r"#  Rank (?! [01] ).*\n", "", nccl(per_host=256))
    run = only(shortened)
    assert 512 in run.ranks
    assert (len(run.ranks) > 1, run.hosts) == (True, ())


def test_old_tables_lack_a_column_or_leave_it_blank():
    def old(test):
        """Their check is the largest rounding error, which is no failure."""
        return nccl(test=test, checked=False).replace("#wrong", "error").replace("N/A", "2e-07")

    gather = re.sub(r" +(redop|root|none|-1)\b", "", old("all_gather"))
    blank = re.sub(r" +(root|none|-1)\b", "", old("alltoall"))
    assert [(run.test, run.peak.best) for run in map(only, (gather, blank))] == [
        ("AllGather", 40),
        ("AllToAll", 40),
    ]


@pytest.mark.parametrize("host", ["n0", "3f2a9c", "10-1-2-3"])
@pytest.mark.parametrize("after", ["      -1", "       0"])
def test_a_message_may_come_in_the_middle_of_a_row(host, after):
    text = nccl(hosts=(host, "n1"))
    message = (
        f"{host}:7:7 [0] NCCL INFO Launch mode Parallel\nn1:8:9 [1] NCCL INFO Failed to find x\n"
    )
    at = text.index(after, text.index("     1048576  ")) + len(after)
    broken = text[:at] + message + text[at:]
    assert only(broken).rows == only(prefixed(broken, " 0: ")).rows == only(text).rows
    assert only(text[:at] + "[1,0]<stdout>:" + text[at:]).rows == only(text).rows


def test_runs_are_kept_apart_one_after_another_and_side_by_side():
    texts = [perftest(), nccl(30.0), nccl(20.0, test="alltoall", named=True), perftest({64: 8})]
    assert [(run.test, run.peak.best) for run in read("".join(texts)).runs] == [
        ("RDMA_Write", 49),
        ("AllReduce", 30),
        ("AllToAll", 20),
        ("RDMA_Write", 1),
    ]
    for one, other in ((nccl(30.0), nccl(20.0)), (perftest({65536: 240}), perftest({65536: 160}))):
        lines = zip(one.splitlines(), other.splitlines(), strict=True)
        mixed = "".join(f"a: {first}\nb: {second}\n" for first, second in lines)
        assert [run.peak.best for run in read(mixed).runs] == [30, 20]
        assert "cut short" in cause(re.sub(r"b: +(65536|8589934592|# Out) .*\n", "", mixed))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("n1: Test NCCL failure common.cu:401 'remote process exited / '", "n1: Test NCCL failure"),
        ("n1: Test CUDA failure common.cu:90 'out of memory'", "out of memory"),
        ("n1: Test timeout (60s) common.cu:523", "Test timeout"),
        ("# Out of bounds values : 12 FAILED", "12 FAILED"),
        ("# Avg bus bandwidth    : 3.1 FAILED", "3.1 FAILED"),
        ("n1:5:6 [0] net_ib.cc:9 NCCL WARN NET/IB : Got completion from peer 10.0.0.1<4> with error 12, opcode 0", "retries ran out"),
        (" Failed status-transport retry counter exceeded (12): wr_id 0 syndrom 0x81", "retries ran out"),
        (" Port number 1 state is Down", "state is Down"),
        (" Couldn't get context for the device", "context"),
        ("ORTE has lost communication with a remote daemon.", "lost communication"),
        ("launcher exited with code 137", "code 137"),
        ("Terminated", "Terminated"),
        ("srun: error: n1: tasks 8-15: Killed", "Killed"),
        ("mpirun noticed that process rank 3 with PID 0 on node n1 exited on signal 9", "signal 9"),
    ],
)  # fmt: skip
def test_a_failure_anywhere_leaves_no_result(line, words):
    assert words in cause(f"{nccl()}{line}\n{nccl()}")


def test_wrong_values_and_a_test_that_moved_nothing_are_failures():
    wrong = re.sub(r"(2097152 .*)  0\n", r"\g<1>1e+06\n", nccl(), count=1)
    assert cause(wrong) == "wrong values at 2,097,152 bytes: #wrong is 1e+06"
    assert cause(perftest({65536: 0})) == "perftest moved no data"
    assert "garbled" in cause(nccl().replace(" float ", " float] ", 1))
    assert "garbled" in cause(nccl().replace("40.00", "-nan", 1))


def test_harmless_complaints_are_not_failures():
    noise = (
        "n0:1:1 [0] NCCL INFO NET/Plugin: Failed to find ncclNetPlugin_v8 symbol.\n"
        "n0:1:1 [0] misc/ibvwrap.cc:9 NCCL WARN Call to ibv_open_device failed\n"
        "Conflicting CPU frequency values detected: 1200.000000 != 3000.000000.\n"
        "Unable to find image locally\n"
    )
    assert only(noise + nccl() + noise).peak.best == 40
    assert only(perftest().replace("Mpps]\n", f"Mpps]\n{noise}")).peak.best == 49


def test_a_log_that_ends_at_any_byte_before_its_last_row_is_cut_short():
    text = nccl(sizes=[2**20, 2**21])
    for end in range(len("# nThread"), text.index("\n# Out of bounds")):
        assert cause(text[:end]).startswith("cut short"), text[:end]
    assert "cut short" in cause(text[: text.index("     2097152")] + text)

    sweep = perftest(SWEEP)
    stopped = sweep[: sweep.index(" 8192 ")]
    assert cause(stopped).startswith("cut short: perftest stopped at 4,096 bytes of 8,388,608")
    assert cause(stopped + sweep) == cause(stopped)
    assert cause(stopped + " 8192   5000   8").endswith("in the middle of a row")
    assert cause(sweep[: sweep.index(" 2  ")]).endswith("measured nothing")


def test_an_excerpt_that_shows_no_failure_is_read_and_marked():
    text, sweep = nccl(), perftest(SWEEP)
    excerpts = (
        text[: text.index("# Out of bounds")],
        text[text.index("#       size") : text.index("     8388608")],
        sweep[sweep.index(" #bytes") : sweep.index(" 8192 ")],
        perftest().removesuffix(f"{RULE}\n"),
    )
    assert [(run.is_excerpt, len(run.rows)) for run in map(only, excerpts)] == [
        (True, 14),
        (True, 3),
        (True, 12),
        (True, 1),
    ]
    reduced = nccl(sizes=[2**20, 2**21]).replace("maxBytes 2097152", "maxBytes 8388608")
    reduced = reduced.replace(
        "#       size", "# Reducing maxBytes to 3000000 due to memory\n# size"
    )
    assert only(reduced[: reduced.index("# Out of bounds")]).is_excerpt


def test_a_header_whose_busbw_is_garbled_is_not_one():
    assert not read(nccl().replace(" busbw ", " busbw! ").replace("#wrong", "wrong")).runs

"""Logs in the layouts that nccl-tests and perftest print."""

from railwright.diagnose.benchmarks.log import read_log

SIZES = [2**power for power in range(20, 34)]
RULE = "-" * 87


def read(text):
    return read_log(text.splitlines())


def prefixed(text, prefix):
    return "\n".join(prefix.format(n % 60) + line for n, line in enumerate(text.splitlines()))


def only(text):
    log = read(text)
    assert log.failures == ()
    (run,) = log.runs
    return run


def cause(text):
    log = read(text)
    assert log.runs == ()
    return log.failures[0].cause


def nccl(
    busbw=40.0,
    hosts=("n0", "n1"),
    per_host=2,
    *,
    test="all_reduce",
    sizes=SIZES,
    named=False,
    timed=False,
    checked=True,
):
    """`busbw` may be a function of the size. `timed` adds the optional columns."""
    ranks, reduces = len(hosts) * per_host, "reduce" in test
    factor = (2 if test == "all_reduce" else 1) * (ranks - 1) / ranks
    parts = 1 if test == "all_reduce" else ranks
    lines = [f"# Collective test starting: {test}_perf"] * named + [
        f"# nThread 1 nGpus 1 minBytes {sizes[0]} maxBytes {sizes[-1]} step: 2(factor) warmup iters: 5",
        "#",
        "# Using devices",
    ]
    for rank in range(ranks):
        host = hosts[rank // per_host]
        lines.append(
            f"#  Rank {rank:2} Group  0 Pid     77 on {host:>10} device  0 [0000:1b:00] GPU"
        )
    side = "     time   algbw   busbw  #wrong" + "    i_min    i_max    i_p99    i_cv%" * timed
    lines.append(
        f"#       size         count      type   redop    root{side * 2}{' timestamp' * timed}"
    )
    lines.append("#        (B)    (elements)                               (us)  (GB/s)  (GB/s)")
    for size in sizes:
        bus = busbw(size) if callable(busbw) else busbw
        row = f"{size:12}  {size // 4 // parts:12}     float  {'sum' if reduces else 'none':>6}      -1"
        algbw, bus = (bus / factor, bus) if factor else (bus, 0)
        for in_place in (False, True):
            wrong = "0" if checked and not (in_place and test == "alltoall") else "N/A"
            row += f"  {size / algbw / 1e3:7.1f}  {algbw:6.2f}  {bus:6.2f}  {wrong:>6}"
            row += "   999.10   999.20   999.30     1.40" * timed
        lines.append(row + "  2025-03-04 10:11:12" * timed)
    lines += ["# Out of bounds values : 0 OK", "# Avg bus bandwidth    : 1.5 ", "#"]
    return "\n".join(lines + [f"# Collective test concluded: {test}_perf"] * named) + "\n"


def perftest(rates=None, *, unit="Gb", ends=(), title="RDMA_Write BW Test", link="Ethernet"):
    lines = [
        RULE,
        f"                    {title}",
        " Dual-port       : OFF\t\tDevice         : nic0",
        " Connection type : RC\t\tUsing SRQ      : OFF",
        " Mtu             : 4096[B]",
        f" Link type       : {link}",
        RULE,
        *(f" GID: {'00:' * 10}255:255:{':'.join(f'{int(n):02}' for n in end.split('.'))}" for end in ends),
        RULE,
        f" #bytes     #iterations    BW peak[{unit}/sec]    BW average[{unit}/sec]   MsgRate[Mpps]",
        *(
            f" {size:<7}    5000             {rate + 1:<7.2f}            {rate:<7.2f}\t\t     0.700000"
            for size, rate in (rates or {65536: 392}).items()
        ),
        RULE,
    ]  # fmt: skip
    return "\n".join(lines) + "\n"

"""Infers the collective and the number of ranks from an nccl-tests table. Few logs state them."""

import math
import re
from typing import NamedTuple

from railwright.common.text import counted

ANY_RANKS = range(1, 2**20 + 1)
ONE_RANK = range(1, 2)
_ROUNDING = 0.005

_PROGRAMS = {
    "all_reduce": "AllReduce",
    "all_gather": "AllGather",
    "reduce_scatter": "ReduceScatter",
    "alltoall": "AllToAll",
    "alltoallv": "AllToAllV",
    "broadcast": "Broadcast",
    "reduce": "Reduce",
    "gather": "Gather",
    "scatter": "Scatter",
    "sendrecv": "SendRecv",
    "hypercube": "Hypercube",
}
_PROGRAM = re.compile(rf"\b({'|'.join(_PROGRAMS)})_perf")
_TYPE_BYTES = {"half": 2, "float": 4, "double": 8, "char": 1}


class Cells(NamedTuple):
    """One row of the table. Each tuple has the out-of-place value, then the in-place one."""

    size: int
    elements: int
    type: str
    redop: str | None
    """None if the table has no such column."""
    is_rooted: bool
    times: tuple[float, ...]
    algbw: tuple[float, ...]
    busbw: tuple[float, ...]
    wrong: tuple[str, ...]

    @property
    def parts(self) -> int:
        """How many parts the array has. If it is split by rank, `elements` counts one part."""
        bits = re.search(r"\d+", self.type)
        width = int(bits[0]) // 8 if bits else _TYPE_BYTES[self.type.removeprefix("b")]
        return round(self.size / (self.elements * width)) if self.elements * width else 1

    @property
    def has_stalled(self) -> bool:
        """Whether bandwidth is zero. A result with a time of zero was not measured."""
        halves = zip(self.times, self.algbw, strict=False)
        return not any(self.algbw) or any(time and not rate for time, rate in halves)

    @property
    def ratios(self) -> tuple[float, float]:
        """The bounds of busbw / algbw before the two were rounded."""
        algbw, busbw = max(zip(self.algbw, self.busbw, strict=False), default=(0, 0))
        slack = _ROUNDING if max(algbw, busbw) < 1000 else 10 * _ROUNDING
        if algbw <= slack:
            return 0, math.inf
        return (busbw - slack) / (algbw + slack), (busbw + slack) / (algbw - slack)


def named_in(text: str) -> str:
    program = _PROGRAM.search(text)
    return _PROGRAMS[program[1]] if program else ""


def ranks_of(rows: list[Cells]) -> range:
    """Infers the possible rank counts from a part's size, or an all-reduce's ratio, 2(n-1)/n."""
    row = _clearest(rows)
    if row.parts > 1:
        return range(row.parts, row.parts + 1)
    least, most = row.ratios
    if most < 1 / 2:  # (n-1)/n is at least 1/2 for two ranks or more.
        return ONE_RANK
    if not 1 < least < 2:
        return ANY_RANKS
    fewest = math.ceil(2 / (2 - least))
    last = min(math.floor(2 / (2 - most)), ANY_RANKS[-1]) if most < 2 else ANY_RANKS[-1]
    return range(fewest, last + 1) or ANY_RANKS


def ranks_text(ranks: range) -> str:
    if len(ranks) == 1:
        return counted(ranks[0], "rank")
    if ranks[-1] == ANY_RANKS[-1]:
        return "an unknown number of ranks" if ranks[0] == 1 else f"at least {ranks[0]:,} ranks"
    return f"{ranks[0]:,} to {ranks[-1]:,} ranks"


def collective_of(rows: list[Cells], ranks: range) -> str:
    if ranks == ONE_RANK:  # Every collective is then a copy within the GPU.
        return ""
    row = _clearest(rows)
    reduces = row.redop not in (None, "", "none")
    if row.is_rooted:
        return "Reduce" if reduces else "Broadcast" if row.parts == 1 else ""
    if row.parts == 1:
        # On two ranks, an all-reduce and a send-receive print and move the same.
        if reduces and (row.ratios[0] > 1 or ranks == range(2, 3)):
            return "AllReduce"
        return "SendRecv" if reduces and len(ranks) == 1 and row.ratios[1] < 4 / 3 else ""
    if reduces:
        return "ReduceScatter"
    if not row.wrong:  # Old versions give all-gather no redop column, and all-to-all a blank one.
        return "AllGather" if row.redop is None else "" if row.redop else "AllToAll"
    # All-to-all has no true in-place form, so nccl-tests never checks that one's values.
    checked = tuple(cell != "N/A" for cell in row.wrong)
    if checked == (True, True):
        return "AllGather"
    return "AllToAll" if checked == (True, False) else ""


def _clearest(rows: list[Cells]) -> Cells:
    return max(rows, key=lambda row: (max(row.algbw, default=0), row.size))

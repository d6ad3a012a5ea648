"""Parses the output of perftest's bandwidth tests, such as `ib_write_bw`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from ipaddress import IPv6Address
from itertools import takewhile

from railwright.diagnose.benchmarks.lines import Line, is_number
from railwright.diagnose.benchmarks.runs import Failure, PerftestRun, Row
from railwright.diagnose.benchmarks.streams import Streams

_TITLE = re.compile(
    r"\b((?:RDMA_|Send|Atomic)\w*) (?:\w+_\w+ )?(Bidirectional )?[\w ]*BW [\w ]*Test"
)
_SETTING = re.compile(r"\b(Device|Number of qps|Mtu|Link type)\s*: (\S+)")
_GID = re.compile(r"GID: ((?:(?:25[0-5]|2[0-4]\d|1?\d?\d):){15}(?:25[0-5]|2[0-4]\d|1?\d?\d))\b")
_HEADER = re.compile(r"#?bytes (?:#?sl )?#?iterations .*")
_COLUMN = re.compile(r"bytes|sl|iterations|\w[\w ]*\[[^\]]+\]")
_AVERAGE = re.compile(r"BW average\[(MB|MiB|Gb)/sec\]")
_SIZE = re.compile(r"[1-9]\d*")
_RULE = re.compile(r"-{20}|^[-\u2013\u2014]{3,}$")
_NOT_A_NUMBER = re.compile(r"(?<!\S)-?nan(?!\S)")
_GIGABYTES = {"MB": 2**20 / 1e9, "MiB": 2**20 / 1e9, "Gb": 1 / 8}
"""Older versions print MB, but also mean 2^20 bytes."""
_SWEEP = (2, 2**23)
"""The first and last size of `--all`, on a reliable connection."""


@dataclass
class _PartialRun:
    line: int
    verb: str = ""
    is_bidirectional: bool = False
    settings: dict[str, str] = field(default_factory=dict)
    addresses: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    average: int = 0
    """The index of the average column. The peak column is momentary, and often zero."""
    gigabytes: float = 0
    rows: list[Row] = field(default_factory=list)
    least_moved: int | None = None
    """The smallest size at which data has moved."""
    stalled_at: int = 0
    rules_after_rows: int = 0
    is_in_a_row: bool = False
    is_reliable: bool = False
    last_line: int = 0


class PerftestReader:
    def __init__(self) -> None:
        self._streams = Streams(_PartialRun)

    def read(self, line: Line) -> None:
        text, draft = line.text, self._streams.current(line)
        if "BW " in text and (title := _TITLE.search(text)):
            draft = self._for_title(line)
            draft.verb, draft.is_bidirectional = title[1], bool(title[2])
        elif header := _HEADER.search(text):
            self._read_header(line, header[0])
        elif not draft:
            return
        elif _RULE.search(text):
            draft.rules_after_rows += bool(draft.rows)
        elif not draft.rows and (gid := _GID.search(text)):
            address = IPv6Address(bytes(map(int, gid[1].split(":"))))
            draft.addresses.append(str(address.ipv4_mapped or address))
        elif not draft.rows and " : " in text:
            draft.settings |= dict(_SETTING.findall(text))
            draft.is_reliable |= "Connection type : RC" in text
        elif draft.columns:
            _read_row(draft, line)

    def _for_title(self, line: Line) -> _PartialRun:
        """Returns the run for a banner, which a server and client on one terminal both print."""
        draft = self._streams.own(line)
        if draft and not draft.columns:
            return draft
        if draft and draft.rules_after_rows:
            draft.rules_after_rows -= 1  # The last rule opened this banner.
        return self._streams.begin(line)

    def _read_header(self, line: Line, text: str) -> None:
        columns = _COLUMN.findall(text)
        averages = [(i, unit) for i, name in enumerate(columns) if (unit := _AVERAGE.match(name))]
        if not averages:  # A latency test.
            return
        draft = self._streams.own(line)
        if not draft or draft.rows:
            draft = self._streams.current(line)
            draft = draft if draft and not draft.columns else self._streams.begin(line)
        draft.columns, draft.last_line = columns, line.number
        draft.average, draft.gigabytes = averages[0][0], _GIGABYTES[averages[0][1][1]]

    def failures(self) -> Iterator[Failure]:
        for draft in self._streams.drafts:
            if draft.stalled_at:
                yield Failure(draft.stalled_at, "stalled: perftest's traffic fell to zero")
            elif cause := _failure(draft):
                yield Failure(draft.last_line or draft.line, cause)

    def runs(self) -> Iterator[PerftestRun]:
        for draft in self._streams.drafts:
            yield PerftestRun(
                line=draft.line,
                test=draft.verb,
                rows=tuple(dict.fromkeys(draft.rows)),
                is_excerpt=not draft.rules_after_rows,
                is_bidirectional=draft.is_bidirectional,
                settings=draft.settings,
                addresses=tuple(dict.fromkeys(draft.addresses)),
            )


def _read_row(draft: _PartialRun, line: Line) -> None:
    words = _NOT_A_NUMBER.sub("0.0", line.text).split()  # No data, in no time.
    cells = [*takewhile(is_number, reversed(words))][::-1][-len(draft.columns) :]
    if len(cells) == len(draft.columns) and _SIZE.fullmatch(cells[0]) and "." in cells[-1]:
        size, rate = int(cells[0]), float(cells[draft.average]) * draft.gigabytes
        draft.rows.append(Row(size, (rate,)))
        if rate:
            draft.least_moved = min(size, draft.least_moved or size)
        elif draft.least_moved and size >= draft.least_moved:
            draft.stalled_at = draft.stalled_at or line.number
        draft.is_in_a_row, draft.last_line = False, line.number
    elif words and words[0].isdigit() and cells == words and not draft.rules_after_rows:
        draft.is_in_a_row, draft.last_line = True, line.number


def _failure(draft: _PartialRun) -> str:
    if draft.is_in_a_row:
        return "cut short: perftest stopped in the middle of a row"
    if not draft.rows:
        return "cut short: perftest started, and measured nothing"
    if not any(row.best > 0 for row in draft.rows):
        return "perftest moved no data"
    first, last = draft.rows[0].size_bytes, draft.rows[-1].size_bytes
    is_sweep = draft.is_reliable and first == _SWEEP[0] < last
    if is_sweep and last < _SWEEP[1] and not draft.rules_after_rows:
        return f"cut short: perftest stopped at {last:,} bytes of {_SWEEP[1]:,}, with no last line"
    return ""

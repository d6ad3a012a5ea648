"""Parses the output of nccl-tests, whose columns vary with its version and options."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from railwright.diagnose.benchmarks.collectives import Cells, collective_of, named_in, ranks_of
from railwright.diagnose.benchmarks.lines import DATA_TYPE, NCCL_ROW, Line, is_number
from railwright.diagnose.benchmarks.runs import Clue, Failure, NcclRun, Quote, Row
from railwright.diagnose.benchmarks.streams import Streams

# No pattern requires the leading `#`, which pasting into Markdown may remove.
_OPENING = re.compile(
    r"(nccl-tests version \S+ nccl-headers)|(Collective test starting)"
    r"|(nThread \d+ nGpus|^(?:# )?nThread(?: \d* ?\w*)?$)"
)
"""The opening lines, in the order printed. Older versions have only the last."""
_SWEEP = re.compile(r"maxBytes (\d{1,19}) step: (\d{1,19})\((factor|bytes)\)")
_REDUCED = re.compile(r"Reducing maxBytes to (\d{1,19})")
_RANK = re.compile(r"Rank (\d+)(?: Group (\d+))? Pid (\d+) on (\S+) device")
_HEADER = re.compile(r"size count type (?:.* )?busbw(?!\S).*")
_ROW = re.compile(rf"(?<![\w.]){NCCL_ROW}.*")
_BOUNDS = re.compile(r"Out of bounds values ?: ?\d")
_LABELS = ("size", "count", "type", "redop", "root")
_CHECKS = ("wrong", "error")
_STALL_BYTES = 2**20
"""From this size up, 0.00 GB/s means at least 0.2 s a message, so it is a stall, not rounding."""


@dataclass(eq=False)
class _PartialRun:
    line: int
    program: str = ""
    max_bytes: int = 0
    factor: int = 1
    step_bytes: int = 0
    devices: dict[int, tuple[str, str]] = field(default_factory=dict)
    """Each rank's group and host."""
    columns: list[str] = field(default_factory=list)
    rows: list[Cells] = field(default_factory=list)
    unfinished: Line | None = None
    """A row is printed in three parts, and other messages may come between them."""
    last_line: int = 0
    has_footer: bool = False


@dataclass
class _Stream:
    """The runs that write concurrently under one prefix, as those built without MPI do.

    Each prints the same lines, and only the rank lines identify a run. So the first copy of a line
    goes to the first run, the second to the second, and a run that stops leaves the last one short.
    """

    drafts: list[_PartialRun]
    clues: dict[Clue, Quote]
    copies: Counter[Hashable] = field(default_factory=Counter)
    processes: dict[tuple[str, str], _PartialRun] = field(default_factory=dict)
    """By pid and host."""
    unfinished: list[_PartialRun] = field(default_factory=list)

    @property
    def has_ended(self) -> bool:
        last = self.drafts[-1]
        return last.has_footer or not _cut_short(last)

    def starting(self, what: Hashable, line: Line) -> _PartialRun:
        """Returns the run for a line that each run prints once, adding a run for an extra copy."""
        if self.copies[what] == len(self.drafts):
            self.drafts.append(_PartialRun(line.number))
        draft = self.in_turn(what, len(self.drafts))
        draft.last_line = line.number
        return draft

    def in_turn(self, what: Hashable, runs: int) -> _PartialRun:
        self.copies[what] += 1
        return self.drafts[(self.copies[what] - 1) % runs]


class NcclReader:
    def __init__(self) -> None:
        self.hosts: set[str] = set()
        self._streams = Streams(self._new_stream)
        self._early_clues: dict[Clue, Quote] = {}
        self._failures: list[Failure] = []

    def _new_stream(self, line: int) -> _Stream:
        stream, self._early_clues = _Stream([_PartialRun(line)], self._early_clues), {}
        return stream

    def note(self, line: Line, clue: Clue, quote: Quote) -> None:
        stream = self._streams.current(line)
        is_running = stream and not stream.drafts[-1].has_footer
        (stream.clues if stream and is_running else self._early_clues).setdefault(clue, quote)

    def read(self, line: Line) -> None:
        text, stream = line.text, self._streams.current(line)
        if opening := _OPENING.search(text):
            self._open(line, opening.lastindex)
        elif header := _HEADER.search(text):
            draft = self._running(line, "header").starting("header", line)
            draft.columns = header[0].replace("#", "").split()
        elif rank := _RANK.search(text):
            self._read_rank(line, rank)
        elif not stream:
            return
        elif reduced := _REDUCED.search(text):
            stream.in_turn("reduced", len(stream.drafts)).max_bytes = int(reduced[1])
        elif stream.copies["footer"] == stream.copies["header"]:
            return
        elif _BOUNDS.search(text):
            # If this run has no rows yet, the footer belongs to another.
            if stream.drafts[stream.copies["footer"]].rows:
                stream.in_turn("footer", len(stream.drafts)).has_footer = True
        else:
            self._read_row(stream, line._replace(text=text.partition("#")[0]))

    def _running(self, line: Line, what: Hashable) -> _Stream:
        """Returns the stream for a line above the table. A repeat under a new prefix starts one."""
        stream, own = self._streams.current(line), self._streams.own(line)
        if not stream or stream.has_ended:
            return self._streams.begin(line)
        is_anothers = not own and (stream.copies[what] or stream.copies["header"])
        return self._streams.begin(line) if is_anothers else stream

    def _open(self, line: Line, opening: Hashable) -> None:
        draft = self._running(line, opening).starting(opening, line)
        draft.program = named_in(line.text) or draft.program
        if sweep := _SWEEP.search(line.text):
            draft.max_bytes, step = int(sweep[1]), int(sweep[2])
            draft.factor, draft.step_bytes = (step, 0) if sweep[3] == "factor" else (1, step)

    def _read_rank(self, line: Line, found: re.Match[str]) -> None:
        rank, group, pid, host = int(found[1]), *found.group(2, 3, 4)
        stream = self._running(line, ("rank", rank))
        in_turn = stream.in_turn(("rank", rank), len(stream.drafts))
        draft = stream.processes.setdefault((pid, host), in_turn)
        (in_turn if rank in draft.devices else draft).devices[rank] = (group, host)
        self.hosts.add(host)

    def _read_row(self, stream: _Stream, line: Line) -> None:
        if row := _ROW.search(line.text):
            draft = stream.in_turn(tuple(row[0].split()[:3]), stream.copies["header"])
            self._give_up_row(stream, draft)
            stream.unfinished.append(draft)
            self._add_cells(stream, draft, line._replace(text=""), row[0].split())
        elif stream.unfinished and all(map(_is_cell, line.text.split()[:3])):
            words = line.text.split()
            while words and stream.unfinished and (start := stream.unfinished[0].unfinished):
                words = self._add_cells(stream, stream.unfinished[0], start, words)
        elif line.text.replace(" ", "").isdigit():  # The log may end within a row's first cells.
            draft = stream.drafts[stream.copies["header"] - 1]
            if not draft.unfinished:
                draft.unfinished = line
                stream.unfinished.append(draft)

    def _add_cells(
        self, stream: _Stream, draft: _PartialRun, row: Line, words: list[str]
    ) -> list[str]:
        """Adds cells to a row, and returns any that are left over for another run's row."""
        words = row.text.split() + words
        draft.last_line = max(draft.last_line, row.number)
        if not (cells := _cells(draft.columns, words)):
            draft.unfinished = row._replace(text=" ".join(words[: 2 * len(draft.columns)]))
            return []
        draft.unfinished = None
        stream.unfinished.remove(draft)
        draft.rows.append(cells)
        if cause := _problem(cells):
            self._failures.append(Failure(row.number, cause))
        rest = words[len(draft.columns) :]
        return rest if all(map(_is_cell, rest)) else []

    def _give_up_row(self, stream: _Stream, draft: _PartialRun) -> None:
        if row := draft.unfinished:
            stream.unfinished.remove(draft)
            if _ROW.match(row.text):
                cause = f"the row for {int(row.text.split()[0]):,} bytes is incomplete or garbled"
                self._failures.append(Failure(row.number, cause))

    def failures(self) -> Iterator[Failure]:
        yield from self._failures
        for stream in self._streams.drafts:
            runs = len(stream.drafts)
            among = f" (one of {runs:,} runs from line {stream.drafts[0].line} on)" * (runs > 1)
            for draft in stream.drafts:
                if cause := _cut_short(draft):
                    line = draft.unfinished.number if draft.unfinished else draft.last_line
                    yield Failure(line or draft.line, f"cut short: {cause}{among}")

    def runs(self) -> Iterator[NcclRun]:
        return (_run(draft, stream) for stream in self._streams.drafts for draft in stream.drafts)


def _problem(cells: Cells) -> str:
    if wrong := next((w for w in cells.wrong if is_number(w) and float(w)), None):
        return f"wrong values at {cells.size:,} bytes: #wrong is {wrong}"
    if cells.size >= _STALL_BYTES and cells.has_stalled:
        return f"stalled: nccl-tests measured 0.00 GB/s at {cells.size:,} bytes"
    return ""


def _is_cell(cell: str) -> bool:
    return cell == "N/A" or is_number(cell)


def _cells(columns: list[str], words: list[str]) -> Cells | None:
    """Parses a row, or returns None if it ends before the last column that is needed."""
    if "redop" in columns and len(words) > 3 and is_number(words[3]):
        words = [*words[:3], "", *words[3:]]  # Some tests leave it blank.
    needed = 1 + max(i for i, name in enumerate(columns) if name in ("busbw", *_CHECKS))
    pairs = list(zip(columns[:needed], words, strict=False))

    def under(name: str) -> list[str]:
        return [word for column, word in pairs if column == name]

    is_whole = len(pairs) == needed and all(_is_cell(w) for c, w in pairs if c not in _LABELS)
    if not is_whole or not all(map(is_number, under("algbw") + under("busbw"))):
        return None
    if not re.fullmatch(DATA_TYPE, words[2]):
        return None
    return Cells(
        size=int(words[0]),
        elements=int(words[1]),
        type=words[2],
        redop=next(iter(under("redop")), None),
        is_rooted=under("root") not in ([], ["-1"]),
        times=tuple(map(float, filter(is_number, under("time") + under("cputime")))),
        algbw=tuple(map(float, under("algbw"))),
        busbw=tuple(map(float, under("busbw"))),
        wrong=tuple(under("wrong")),
    )


def _cut_short(draft: _PartialRun) -> str:
    """Returns why the run is incomplete, or "". With no banner, a short table is an excerpt."""
    if draft.unfinished and (not draft.has_footer or _ROW.match(draft.unfinished.text)):
        return "nccl-tests stopped in the middle of a row"
    if not draft.rows:
        return "nccl-tests started, and measured nothing"
    last = draft.rows[-1].size
    following = last * draft.factor + draft.step_bytes
    if not draft.has_footer and draft.max_bytes and following <= draft.max_bytes:
        return f"nccl-tests stopped at {last:,} bytes of {draft.max_bytes:,}, with no summary"
    return ""


def _run(draft: _PartialRun, stream: _Stream) -> NcclRun:
    groups = len({group for group, _ in draft.devices.values()}) or 1
    listed, ranks = len(draft.devices) // groups, ranks_of(draft.rows)
    # People shorten the list of ranks before sharing a log, so check it against the figures.
    is_whole = listed and max(draft.devices) + 1 == len(draft.devices) and listed in ranks
    if is_whole:
        ranks = range(listed, listed + 1)
    hosts = (host for _, (_, host) in sorted(draft.devices.items()) if is_whole)
    return NcclRun(
        line=draft.line,
        test=draft.program or collective_of(draft.rows, ranks),
        rows=tuple(Row(cells.size, cells.busbw) for cells in draft.rows),
        is_excerpt=not draft.has_footer,
        ranks=ranks,
        hosts=tuple(dict.fromkeys(hosts)),
        groups=groups,
        clues=stream.clues,
        is_mixed=len(stream.drafts) > 1,
    )

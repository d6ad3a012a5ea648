"""Parses a whole log: any number of nccl-tests and perftest runs, among other output."""

import re
from collections.abc import Iterable

from railwright.diagnose.benchmarks.lines import Line, cleaned
from railwright.diagnose.benchmarks.messages import CLUES, FAILURE, NCCL_MESSAGE, explained
from railwright.diagnose.benchmarks.nccl import NcclReader
from railwright.diagnose.benchmarks.perftest import PerftestReader
from railwright.diagnose.benchmarks.runs import BenchmarkRun, Clue, Failure, Log, Quote

_LONGEST_QUOTE = 300


def read_log(lines: Iterable[str]) -> Log:
    nccl, perftest = NcclReader(), PerftestReader()
    reported: list[Failure] = []
    clues: dict[Clue, Quote] = {}
    for line in (line for number, raw in enumerate(lines, 1) for line in cleaned(number, raw)):
        if "NCCL INFO" not in line.text and FAILURE.search(line.text):
            reported.append(Failure(line.number, explained(_quoted(f"{line.source} {line.text}"))))
        elif "NCCL " in line.text:
            for clue, pattern in CLUES.items():
                if found := pattern.search(line.text):
                    clues.setdefault(clue, quote := Quote(line.number, _quoted(found[0])))
                    nccl.note(line, clue, quote)
        if (line := _without_message(line, nccl.hosts)).text:
            nccl.read(line)
            perftest.read(line)
    # A tool's own error message is the cause. An incomplete table is only its symptom.
    if failures := reported or sorted((*nccl.failures(), *perftest.failures())):
        return Log((), tuple(failures), clues)
    runs: list[BenchmarkRun] = [*nccl.runs(), *perftest.runs()]
    return Log(tuple(sorted(runs, key=lambda run: run.line)), (), clues)


def _quoted(words: str) -> str:
    return " ".join(words.split())[:_LONGEST_QUOTE]


def _without_message(line: Line, hosts: set[str]) -> Line:
    """Removes an NCCL message, which may follow half a row with no space before its host name."""
    if "NCCL " not in line.text or not (message := NCCL_MESSAGE.search(line.text)):
        return line
    before = re.sub(r"\[[-\d :.]+\] (?=\S+$)", " ", line.text[: message.start()])  # Its time.
    cells, _, last = before.rpartition(" ")
    if not cells:
        hosts.add(last)
        return line._replace(text="")
    start = next((i for i in range(len(last)) if last[i:] in hosts), None)
    cell = re.sub(r"^(N/A|[-\d.]*(?:e[-+]\d\d)?).*", r"\1", last) if start is None else last[:start]
    return line._replace(text=" ".join(f"{cells} {cell}".split()))

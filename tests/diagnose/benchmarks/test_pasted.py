"""Logs that went through Markdown, a chat or an e-mail before they were saved."""

import html
import re
from dataclasses import replace

import pytest

from tests.diagnose.benchmarks.logs import cause, nccl, only, perftest, prefixed, read


def each_line(change):
    return lambda text: "\n".join(map(change, text.splitlines()))


PASTES = {
    "headings rendered": lambda text: re.sub("(?m)^ ?#", "", text),
    "no hash at all": lambda text: text.replace("#", ""),
    "hashes doubled": lambda text: re.sub("(?m)^#", "##", text),
    "escaped": lambda text: re.sub(r"([-#_\[\]().*])", r"\\\1", text),
    "fenced": lambda text: f"It is slow:\n```console\n{text}```\nWhy?",
    "fenced on its own lines": lambda text: f"```{text.strip()}```",
    "code spans": each_line(lambda line: f"`{line}`"),
    "quoted twice": each_line(lambda line: f"> >{line}"),
    "quoted under a launcher": each_line(lambda line: f"> 0: {line}"),
    "a list": each_line(lambda line: f"- {line}"),
    "spaces collapsed": each_line(lambda line: " ".join(line.split())),
    "hard spaces": lambda text: text.replace(" ", "\xa0"),
    "bold lines": each_line(lambda line: f"**{line.strip()}**"),
    "bold figures": lambda text: re.sub(r"\d+\.\d\d\b", r"**\g<0>**", text),
    "italic figures": lambda text: re.sub(r"\d+\.\d\d\b", r"_\g<0>_", text),
    "HTML": lambda text: "<pre>" + html.escape(prefixed(text, "[1,0]<stdout>:")).replace(" ", "&nbsp;").replace("\n", "<br>\n"),
    "a table": each_line(lambda line: "| " + re.sub(r"\s\s+", " | ", line.strip("# ")) + " |"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "one paragraph": lambda text: " ".join(re.sub("(?m)^#", "", text).split()),
    "one paragraph, with its hashes": lambda text: " ".join(text.split()),
    "short rules": lambda text: re.sub("-{20,}", "---", text),
}  # fmt: skip


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
def test_a_pasted_log_reads_as_the_tool_wrote_it(paste):
    rising = nccl(lambda size: size.bit_length(), named=True, sizes=[2**n for n in range(3, 34)])
    for text in (rising, perftest({65536: 392, 131072: 391}, ends=("10.0.0.1", "10.0.0.3"))):
        assert replace(only(paste(text)), line=0) == replace(only(text), line=0)


@pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)
def test_pasting_hides_no_failure(paste):
    text = nccl()
    assert "cut short" in cause(paste(text[: text.index("     8388608")]))
    assert "FAILED" in cause(paste(text.replace("0 OK", "3 FAILED")))
    assert "#wrong is 7" in cause(paste(text.replace("       0\n", "       7\n", 1)))
    assert "CANCELLED" in cause(paste(f"{text}slurmstepd: *** JOB 7 ON n0 CANCELLED AT 10:11 ***"))


def test_prose_about_the_tool_starts_no_run():
    prose = "My nccl-tests version is 2.13, with nThread 1 and 64 bytes for 5 iterations.\n"
    assert len(read(prose + nccl() + prose).runs) == 1

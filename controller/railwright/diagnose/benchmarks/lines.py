"""Strips from a log's lines whatever launchers, terminals and pasting have added."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d{1,2})?"
DATA_TYPE = r"(?:u?int\d+|b?float\d*|half|double|char|fp?8\w+)"
NCCL_ROW = rf"\d{{1,19}} \d{{1,19}} {DATA_TYPE}\b"

_LONGEST_PARAGRAPH = 100_000
_LONGEST_LINE = 2000
_UNSEEN = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\ufeff\u200b\0]")
_ESCAPE = re.compile(r"\\(?=[^\w\s]|_|$)")
_MARKUP = re.compile(r"[*`]|</?(?:br|pre|code|p|b|strong) ?/?>|\b_{1,2}(?=\d)|(?<=\d)_{1,2}\b")
# Open MPI tags each write, so a row that was written in parts has tags inside it.
_MPI_TAG = re.compile(
    r"(?:\w{3} \w{3} [ \d]?\d [\d:]{8} \d{4})?(\[[^\]\s]{0,300}\])?<std(?:out|err)>:"
)
_PREFIX = re.compile(
    r"""\s*(?:
        \[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[\d.,]*(?:Z|[-+]\d\d:?\d\d)?\]?:?  # a time
      | std(?:out|err)\ [FP](?=\s)          # a container runtime's own file
      | > | [-+\u2022](?=\s)                # a quotation or a list
      | (?P<source>
            \[[^\]]*\]:?                    # kubectl --prefix, torchrun, MPICH
          | (?!GID:|Error:|srun:)[\w.-]+:(?=\s|$)   # srun -l, pdsh
          | [\w.-]+\ +\|                    # docker compose
        )
    )""",
    re.VERBOSE,
)
# Markdown joins a paragraph's lines, and processes that share a terminal write into each other's.
_LOST_BREAK = re.compile(
    rf"""[ ](?:
        (?={NCCL_ROW.replace(" ", "[ ]")} | nThread[ ]\d+[ ]nGpus | Rank[ ]\d | size[ ]count[ ]type
          | Out[ ]of[ ]bounds | Collective[ ]test | -{{20}} | \#bytes | Dual-port | GID:)
      | (?<=-{{20}}[ ])
      | (?:(?<=Mpps\][ ]) | (?<=\.\d{{6}}[ ])) (?=\d+[ ]\d+[ ]\d)
    )""",
    re.VERBOSE,
)


class Line(NamedTuple):
    number: int
    source: str
    """The rank, host or pod in the launcher's prefix."""
    text: str
    """The text, with single spaces between words."""


def cleaned(number: int, raw: str) -> Iterator[Line]:
    """Yields the cleaned line, or several if line breaks were lost."""
    text = _without_markup(_UNSEEN.sub("", raw[:_LONGEST_PARAGRAPH]).rstrip())
    sources = []
    if "<std" in text:
        sources += _MPI_TAG.findall(text)[:1]
        text = _MPI_TAG.sub("", text)
    start = 0
    while prefix := _PREFIX.match(text, start):
        sources.append(prefix["source"])
        start = prefix.end()
    source, text = " ".join(filter(None, sources)), " ".join(text[start:].split())
    for part in [text] if "NCCL INFO" in text else _LOST_BREAK.split(text):
        yield Line(number, source, part[:_LONGEST_LINE])


def _without_markup(text: str) -> str:
    text = _MARKUP.sub("", _ESCAPE.sub("", html.unescape(text)))
    is_table_row = text.count("|") > 3 or text.lstrip().startswith("|")
    return " ".join((text.replace("|", " ") if is_table_row else text).split())


def is_number(cell: str) -> bool:
    return len(cell) < 24 and re.fullmatch(NUMBER, cell) is not None

"""Reads a list's one-line items as JSON, which is several times as fast as libyaml's events.

`design` and `import` write each port as a row, and rows are nearly all of a large fabric:

    - {name: Ethernet0, addresses: [10.128.0.0/31], peer: {node: node-0, nic: rdma0}}

A row that has only simple words becomes JSON when they are quoted. Each run of such rows is
replaced by an alias, and libyaml reads what is left. So libyaml still decides where the rows
belong, and whether they are rows at all, and not lines of a string.
"""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import yaml

from railwright.manifests.yaml_scalars import plain

_WORD = r'[A-Za-z0-9][-\w./]{0,255}+|"[-\w./:]{0,255}+"'


def _several(item: str) -> str:
    return f"{item}(?:, {item}){{0,63}}"


def _mapping(value: str) -> str:
    return r"\{" + _several(f"(?:{_WORD}): (?:{value})") + r"\}"


_LIST = r"\[" + _several(f"(?:{_WORD})") + r"\]"
_ROW = _mapping(f"{_WORD}|{_LIST}|{_mapping(_WORD)}") + r"(?=\r?\n)"
_RUN = re.compile(rf"(\n *- ){_ROW}(?:\r?\1{_ROW}){{0,1023}}".encode())
_split_at_words = re.compile(f"({_WORD})", re.ASCII).split
_ALIAS = "railwright-rows-"


class NotRows(Exception):
    """The file has to be read as it is written."""


class Rows(NamedTuple):
    items: list[Any]
    values: int
    """How many scalars, lists and mappings they hold, themselves included."""
    height: int
    """How deeply they are nested."""


class Abridged:
    """A file with an alias in place of each run of rows."""

    def __init__(self, content: bytes) -> None:
        """Raises NotRows if the file has none, or is not UTF-8 that YAML allows."""
        self._runs: dict[str, re.Match[bytes]] = {}
        if _ALIAS.encode() in content:
            raise NotRows
        self._content = _RUN.sub(self._set_aside, content)
        try:
            if not self._runs or yaml.reader.Reader.NON_PRINTABLE.search(self._content.decode()):
                raise NotRows
        except UnicodeDecodeError:
            raise NotRows from None

    def _set_aside(self, run: re.Match[bytes]) -> bytes:
        alias = f"{_ALIAS}{len(self._runs)}"
        self._runs[alias] = run
        return run[1] + f"*{alias}".encode()

    def events(self) -> Iterator[Any]:
        """Yields libyaml's events, with Rows for each alias. Raises NotRows or a YAMLError."""
        event: Any
        for event in iter(yaml.CSafeLoader(self._content).get_event, None):
            if type(event) is yaml.AliasEvent and event.anchor in self._runs:
                yield _read(self._runs.pop(event.anchor))
            elif type(event) is yaml.ScalarEvent and _ALIAS in event.value:
                raise NotRows
            else:
                yield event


def _read(run: re.Match[bytes]) -> Rows:
    text = run[0].replace(run[1], b", ")[2:].decode()
    pieces, keys = text.split(", "), 0

    def counted(mapping: dict[str, Any]) -> dict[str, Any]:
        nonlocal keys
        keys += len(mapping)
        return mapping

    try:
        items = json.loads(f"[{','.join(map(_as_json, pieces))}]", object_hook=counted)
    except ValueError:  # A key that is not text, or a number such as `0x_`.
        raise NotRows from None
    if keys != text.count(": "):  # A repeated key.
        raise NotRows
    collections = text.count("{") + text.count("[")
    return Rows(items, len(pieces) + keys + collections, 1 + (collections > len(items)))


# Rows repeat most of their fields, such as `cableMeters: 20`.
@lru_cache(4096)
def _as_json(piece: str) -> str:
    field, _, item = piece.partition("[")
    if "/" in item and item[0] != '"' and item[-1] == "]":  # An address, which no row repeats.
        return f'{_as_json(field)}["{item[:-1]}"]'
    parts = _split_at_words(piece)
    parts[1::2] = map(_literal, parts[1::2])
    return "".join(parts)


@lru_cache(4096)
def _literal(word: str) -> str:
    if word[0] == '"':
        return word
    return f'"{word}"' if "/" in word else json.dumps(plain(word))

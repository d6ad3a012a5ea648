"""Decodes CONFIG_DB a table at a time, so that switches share the tables that they have in common.

Nine tenths of a switch's configuration are its ports' queues and buffers, which are alike across a
fabric. SONiC's server sorts its keys, so equal tables have equal text. Any other is decoded afresh.
"""

import json
import re
from collections import deque
from functools import lru_cache

from pydantic_core import from_json

from railwright.configdb.config import Config, Table, checked

_VARIANTS = 8
"""How many forms of each table are remembered: enough for each role on a few platforms."""
_NEXT_TABLE = re.compile(r'(?:^\{|(?<=\}),)"(\w+)":(?=\{)')
_SCANNER = json.JSONDecoder()


def decode_config(content: bytes, last: Config) -> Config:
    """Tables that equal those of `last` are shared with it. Raises ValueError, naming the place."""
    text, end, config = content.decode(), 0, Config()
    while found := _NEXT_TABLE.match(text, end):
        name, start = found[1], found.end()
        source, config[name] = _table_at(text, start, name, last)
        end = start + len(source)
    return config if config and text[end:] == "}" else checked(from_json(content), last)


def _table_at(text: str, start: int, name: str, last: Config) -> tuple[str, Table]:
    recent = _recent(name)
    # An object's text shows where it ends, so whatever begins with that text is the same object.
    if found := next((known for known in recent if text.startswith(known[0], start)), None):
        recent.remove(found)
    else:
        try:
            source = text[start : _SCANNER.raw_decode(text, start)[1]]
        except RecursionError:
            raise ValueError(f"{name} is nested too deeply") from None
        found = source, checked({name: from_json(source)}, last)[name]
    recent.appendleft(found)
    return found


@lru_cache(maxsize=256)
def _recent(name: str) -> deque[tuple[str, Table]]:
    """Returns the latest forms of a table, newest first, each as text and decoded."""
    return deque(maxlen=_VARIANTS)

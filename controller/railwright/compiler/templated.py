"""Runs a template for a switch, and reads its YAML output as CONFIG_DB entries.

Features import this module only when they have a template to run: Jinja2 is slow to import, and
this module imports the registry, which imports them.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import yaml

from railwright.api import template_sandbox
from railwright.api.template_sandbox import STAND_IN, Rendering, TemplateError
from railwright.compiler.device import Device
from railwright.compiler.registry import RESERVED
from railwright.configdb.config import Entry, Key
from railwright.configdb.secrecy import shown_name

_MOST_ENTRIES = 1024
_STAND_IN = re.compile(STAND_IN.format(r"(\d{1,9})"))
_SHAPE = "write TABLE: {KEY: {FIELD: text or a list of texts}}"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass
class Written:
    entries: dict[Key, Entry] = field(default_factory=dict)
    lines: dict[Key, int] = field(default_factory=dict)
    """The template's line number for each entry."""

    def error(self, key: Key, problem: str, hint: str) -> TemplateError:
        return TemplateError(self.lines[key], f"{key} {problem}", hint)

    def check_not_reserved(self, key: Key, hint: str) -> None:
        if key.table in RESERVED:
            raise self.error(key, f"is in a table that {RESERVED[key.table]}", hint)


def variables(device: Device) -> dict[str, Any]:
    ports = [
        {"name": name, "speedGbps": device.speed(name), "peer": asdict(port.peer)}
        for name, port in device.ports.items()
    ]
    return {
        "name": device.name,
        "role": device.spec.role,
        "hwsku": device.spec.hwsku,
        "labels": device.topology.switches[device.name].metadata.labels,
        "ports": ports,
    }


def written(source: str, data: Mapping[str, Any]) -> Written:
    """Runs a template and returns its entries. Raises TemplateError."""
    reader = _Reader(template_sandbox.run(source, data))
    try:
        return reader.read()
    except yaml.YAMLError as error:
        if mark := getattr(error, "problem_mark", None):
            reader.row = mark.line
        problem = getattr(error, "problem", None) or "it has a control character"
        raise reader.error(f"the output is not YAML: {problem}", _SHAPE) from None


class _Reader:
    """Reads YAML events, so that every scalar stays text and aliases and depth cost nothing."""

    def __init__(self, run: Rendering) -> None:
        self.run, self.row = run, 0
        self.events = yaml.parse(run.text, Loader=_LOADER)
        self.result = Written()

    @property
    def line(self) -> int:
        return self.run.origins[min(self.row, len(self.run.origins) - 1)]

    def error(self, problem: str, hint: str) -> TemplateError:
        return TemplateError(self.line, problem, hint)

    def read(self) -> Written:
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                for table in self._names("the output"):
                    if not re.fullmatch(r"\w+", table, re.ASCII):
                        raise self.error(f"{table!r} is not a table's name", _SHAPE)
                    for name in self._names(table):
                        self._entry(Key(table, name))
        return self.result

    def _entry(self, key: Key) -> None:
        entry = self.result.entries.setdefault(key, {})
        self.result.lines.setdefault(key, self.line)
        if len(self.result.entries) > _MOST_ENTRIES:
            raise self.error(f"it has more than {_MOST_ENTRIES} entries", "write fewer")
        for name in self._names(str(key)):
            value = self._value(f"{key} {name}")
            if entry.setdefault(name, value) != value:
                raise self.error(f"{key} {name} is given two values", "remove one")

    def _next(self) -> yaml.Event:
        event: yaml.Event = next(self.events)
        self.row = event.start_mark.line if event.start_mark else self.row
        return event

    def _names(self, what: str) -> Iterator[str]:
        """Yields a mapping's keys. The caller reads each value."""
        event = self._next()
        if isinstance(event, yaml.ScalarEvent) and not event.value:
            return  # A loop that yielded nothing.
        if not isinstance(event, yaml.MappingStartEvent):
            raise self.error(f"{what} is not a mapping", _SHAPE)
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            name = self._text(event, f"a name in {what}")
            if not name or not name.isprintable():
                problem = f"{shown_name(what, name)!r} cannot be a name in {what}"
                raise self.error(problem, "use printable text")
            yield name

    def _value(self, what: str) -> str | list[str]:
        event = self._next()
        if isinstance(event, yaml.SequenceStartEvent):
            items = []
            while not isinstance(event := self._next(), yaml.SequenceEndEvent):
                items.append(self._text(event, f"an item of {what}"))
            value: str | list[str] = items
        elif isinstance(event, yaml.ScalarEvent) and (whole := _STAND_IN.fullmatch(event.value)):
            value = self._printed(whole)
        else:
            value = self._text(event, what)
        if value == []:
            raise self.error(f"{what} is an empty list, which SONiC refuses", "leave the field out")
        return value

    def _text(self, event: yaml.Event, what: str) -> str:
        def filled(stand_in: re.Match[str]) -> str:
            if isinstance(value := self._printed(stand_in), list):
                raise self.error(f"{what} has a list inside it", "use the join filter")
            return value

        if not isinstance(event, yaml.ScalarEvent):
            raise self.error(f"{what} is not text", _SHAPE)
        return _STAND_IN.sub(filled, event.value)

    def _printed(self, stand_in: re.Match[str]) -> str | list[str]:
        """Returns a placeholder's value, once only, or a template could multiply a large value."""
        if (value := self.run.values.pop(int(stand_in[1]), None)) is None:
            raise self.error("it has the reserved character U+E000", "remove it")
        return value

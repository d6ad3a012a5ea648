"""Builds plain data from libyaml's events, within limits.

PyYAML's loaders first make a node of every value, which takes three times as long. They also
recurse without a bound, and silently accept a repeated key.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import yaml
from yaml.constructor import ConstructorError

from railwright.api import limits
from railwright.manifests.yaml_rows import Abridged, NotRows, Rows
from railwright.manifests.yaml_scalars import TAG, plain, tagged

_ENDS = {yaml.MappingEndEvent, yaml.SequenceEndEvent, yaml.DocumentEndEvent}
_MERGE = "<<"
_NO_MANIFEST = "check that it is a manifest"


class BadValue(Exception):
    """A value that cannot be read. The message never quotes it, since it may be a password."""

    def __init__(
        self,
        mark: Any,
        problem: str = "not valid YAML: a value cannot be read",
        hint: str = "put it in quotes",
    ) -> None:
        self.line, self.problem, self.hint = int(mark.line) + 1, problem, hint


class _Anchored(NamedTuple):
    data: Any
    values: int
    height: int


class DataReader:
    def __init__(self, content: bytes) -> None:
        self.repeats_a_key = False
        """Whether the last document has a key twice in one mapping."""
        self._content = content
        self._events: Iterator[Any] = iter(())
        self._anchors: dict[str, _Anchored | None] = {}
        self._values = self._aliased = self._deepest = self._most_values = 0

    def __iter__(self) -> Iterator[Any]:
        """Yields each document's data. Raises BadValue or a YAMLError."""
        done = 0
        with suppress(NotRows, BadValue, yaml.YAMLError):
            for data in self._documents(Abridged(self._content).events()):
                yield data
                done += 1
            return
        # Every error comes from the file as it is written, so that its line is right.
        events = iter(yaml.CSafeLoader(self._content).get_event, None)
        yield from islice(self._documents(events), done, None)

    def _documents(self, events: Iterator[Any]) -> Iterator[Any]:
        self._events = events
        self._values = self._aliased = self._deepest = 0
        try:
            for event in self._events:
                if type(event) is yaml.DocumentStartEvent:
                    self._anchors, self.repeats_a_key = {}, False
                    self._begin_object()
                    yield from self._items(0)
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in str(error.problem):  # libyaml looks ahead, so it may fail first.
                raise _too_deep(error.problem_mark) from None
            raise

    def _begin_object(self) -> None:
        self._most_values = self._values + limits.OBJECT_VALUES

    def _items(self, depth: int, *, are_objects: bool = False) -> list[Any]:
        """Reads values to the end of a collection. In a mapping, keys and values alternate."""
        items: list[Any] = []
        for event in self._events:
            kind = type(event)
            if kind in _ENDS:
                break
            if kind is Rows:
                items += self._rows(event, depth, are_objects=are_objects)
                continue
            if are_objects and len(items) < limits.OBJECT_VALUES:
                self._begin_object()
            self._values += 1
            if self._values > self._most_values:
                problem = f"it has over {limits.OBJECT_VALUES:,} values in one object"
                raise BadValue(event.start_mark, problem, _NO_MANIFEST)
            if kind is yaml.AliasEvent:
                items.append(self._alias(event, depth))
            elif event.anchor:
                items.append(self._anchored(event, depth))
            elif kind is yaml.ScalarEvent:
                items.append(_scalar(event))
            else:
                of_objects = depth == 1 and items[-1:] == ["items"]
                items.append(self._collection(event, depth, of_objects=of_objects))
        return items

    def _rows(self, rows: Rows, depth: int, *, are_objects: bool) -> list[Any]:
        self._values += rows.values
        self._deepest = max(self._deepest, depth + rows.height)
        if are_objects or self._values > self._most_values or self._deepest > limits.NESTING:
            raise NotRows
        return rows.items

    def _collection(self, event: Any, depth: int, *, of_objects: bool = False) -> Any:
        is_list = type(event) is yaml.SequenceStartEvent
        if event.tag and event.tag != TAG + ("seq" if is_list else "map"):
            raise BadValue(event.start_mark, hint="remove its tag")
        self._descend(event, depth + 1)
        items = self._items(depth + 1, are_objects=of_objects)
        if is_list:
            return items
        keys, values = items[::2], items[1::2]
        try:
            mapping = dict(zip(keys, values, strict=True))
        except TypeError:
            raise BadValue(event.start_mark, "not valid YAML: a key is a list or mapping") from None
        if _MERGE in mapping:
            return self._merged(event, keys, values)
        self.repeats_a_key |= len(mapping) < len(keys)
        return mapping

    def _merged(self, event: Any, keys: list[Any], values: list[Any]) -> dict[Any, Any]:
        inherited: dict[Any, Any] = {}
        own: dict[Any, Any] = {}
        for key, value in zip(keys, values, strict=True):
            if key != _MERGE:
                self.repeats_a_key |= key in own
                own[key] = value
                continue
            for source in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    problem = "not valid YAML: << has no mapping"
                    raise BadValue(event.start_mark, problem, "give it one")
                inherited |= source
        return inherited | own

    def _anchored(self, event: Any, depth: int) -> Any:
        if event.anchor in self._anchors:
            problem = "not valid YAML: found a duplicate anchor"
            raise BadValue(event.start_mark, problem, "rename it")
        self._anchors[event.anchor] = None
        values, deepest, self._deepest = self._values, self._deepest, depth
        data = _scalar(event) if type(event) is yaml.ScalarEvent else self._collection(event, depth)
        self._anchors[event.anchor] = _Anchored(data, self._values - values, self._deepest - depth)
        self._deepest = max(self._deepest, deepest)
        return data

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise BadValue(event.start_mark, "not valid YAML: found undefined alias")
        if not (anchored := self._anchors[event.anchor]):
            problem = "an alias stands inside its own anchor"
            raise BadValue(event.start_mark, problem, "write the value out")
        self._descend(event, depth + anchored.height)
        self._values += anchored.values
        self._aliased += anchored.values
        if self._aliased > limits.ALIASED_VALUES:
            problem = f"its aliases stand for over {limits.ALIASED_VALUES:,} values"
            raise BadValue(event.start_mark, problem, "write them out, or split the file")
        return anchored.data

    def _descend(self, event: Any, depth: int) -> None:
        if depth > self._deepest:
            self._deepest = depth
            if depth > limits.NESTING:
                raise _too_deep(event.start_mark)


def _too_deep(mark: Any) -> BadValue:
    return BadValue(mark, f"it is nested over {limits.NESTING} deep", _NO_MANIFEST)


def _scalar(event: Any) -> Any:
    try:
        if event.implicit[0]:
            return plain(event.value)
        return tagged(event.tag, event.value) if event.tag else sys.intern(event.value)
    except (ConstructorError, LookupError, ValueError):  # Such as `!!int many`.
        raise BadValue(event.start_mark) from None

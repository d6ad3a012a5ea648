"""Builds plain data from libyaml's events, within limits.

PyYAML's loaders first make a node of every value, which takes three times as long. They also
recurse without a bound, and silently accept a repeated key.
"""

import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from yaml.constructor import ConstructorError, SafeConstructor

from railwright.api import limits

_TAG = "tag:yaml.org,2002:"
_TYPED = {_TAG + name for name in ("null", "bool", "int", "float", "binary")}
_ENDS = {yaml.MappingEndEvent, yaml.SequenceEndEvent, yaml.DocumentEndEvent}
_MERGE = "<<"
_NO_MANIFEST = "check that it is a manifest"
_resolve: Callable[..., str] = yaml.resolver.Resolver().resolve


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
        self._events: Iterator[Any] = iter(yaml.CSafeLoader(content).get_event, None)
        self._anchors: dict[str, _Anchored | None] = {}
        self._values = self._aliased = self._deepest = self._most_values = 0

    def __iter__(self) -> Iterator[Any]:
        """Yields each document's data. Raises BadValue or a YAMLError."""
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

    def _collection(self, event: Any, depth: int, *, of_objects: bool = False) -> Any:
        is_list = type(event) is yaml.SequenceStartEvent
        if event.tag and event.tag != _TAG + ("seq" if is_list else "map"):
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
            return _plain(event.value)
        return _tagged(event.tag, event.value) if event.tag else sys.intern(event.value)
    except (ConstructorError, LookupError, ValueError):  # Such as `!!int many`.
        raise BadValue(event.start_mark) from None


# A fabric repeats a few scalars millions of times, so each is resolved and stored once.
@lru_cache(4096)
def _plain(text: str) -> Any:
    """Resolves a scalar as kubectl does: dates stay text, as does `3:1` (base 60 in YAML 1.1)."""
    tag = _resolve(yaml.ScalarNode, text, (True, False))
    return _tagged(tag, text) if tag in _TYPED and ":" not in text else sys.intern(text)


def _tagged(tag: str, text: str) -> Any:
    if tag in (_TAG + "str", _TAG + "timestamp", "!"):
        return text
    if tag not in _TYPED:
        raise LookupError(tag)
    return SafeConstructor().construct_object(yaml.ScalarNode(tag, text))

"""YAML documents that can give the line number of a field.

Lines are looked up only for an error, by parsing that file again, so a large valid input pays
nothing for them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from railwright.api.base import FieldPath
from railwright.api.errors import FieldError
from railwright.manifests.yaml_data import BadValue, DataReader

_MERGE = "tag:yaml.org,2002:merge"


@dataclass
class YamlFile:
    path: Path
    content: bytes
    errors: list[FieldError] = field(default_factory=list)
    _roots: list[yaml.Node] = field(default_factory=list)

    def documents(self) -> Iterator["Document"]:
        """Yields the documents that can be read, and records why the rest cannot in `errors`."""
        reader = DataReader(self.content)
        try:
            for index, data in enumerate(reader):
                yield Document(data, self, index, reader.repeats_a_key)
        except BadValue as error:
            self._error(error.problem, error.hint, error.line)
        except yaml.MarkedYAMLError as error:
            begun = error.context_mark and f" {error.context} from line {_line(error.context_mark)}"
            problem = f"not valid YAML: {error.problem}{begun or ''}"
            hint = "check the quotes, brackets and indentation, which must be spaces"
            self._error(problem, hint, _line(error.problem_mark))
        except yaml.reader.ReaderError as error:
            line = self.content.count(b"\n", 0, error.position) + 1
            self._error(f"not readable as text: {error.reason}", "save it as UTF-8", line)

    def _error(self, problem: str, hint: str, line: int) -> None:
        self.errors.append(FieldError(None, (), problem, hint, file=str(self.path), line=line))

    def root(self, index: int) -> yaml.Node:
        """Parses only as far as that document, since a later one may exceed the limits."""
        while len(self._roots) <= index:
            self._roots.append(next(self._composer))
        return self._roots[index]

    @cached_property
    def _composer(self) -> Iterator[yaml.Node]:
        return yaml.compose_all(self.content, yaml.CSafeLoader)


@dataclass(frozen=True)
class Document:
    data: Any
    file: YamlFile
    index: int
    repeats_a_key: bool
    within: FieldPath = ()
    """Where the object sits in the document, when that is a List."""

    def line_of(self, path: FieldPath) -> int:
        """Returns the line of a field, or of its nearest parent that exists."""
        node = self.file.root(self.index)
        line = _line(node.start_mark)
        for step in (*self.within, *path):
            found = _child(node, step)
            if found is None:
                break
            label, node = found
            line = _line(label.start_mark)
        return line

    def duplicate_keys(self) -> Iterator[tuple[FieldPath, int]]:
        """Yields each repeated key with its first line. Overriding a merged key is allowed."""
        if self.repeats_a_key:
            yield from _duplicates(self.file.root(self.index), (), set())


def _duplicates(
    node: yaml.Node, path: FieldPath, seen: set[yaml.Node]
) -> Iterator[tuple[FieldPath, int]]:
    if node in seen:
        return
    seen.add(node)
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield from _duplicates(item, (*path, index), seen)
    elif isinstance(node, yaml.MappingNode):
        first: dict[str, yaml.Node] = {}
        for key, value in node.value:
            if key.tag != _MERGE and first.setdefault(key.value, key) is not key:
                yield (*path, key.value), _line(first[key.value].start_mark)
            yield from _duplicates(value, (*path, key.value), seen)


def _child(node: yaml.Node, step: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
        return node.value[step], node.value[step]
    if not isinstance(node, yaml.MappingNode):
        return None
    for key, value in reversed(node.value):
        if key.value == str(step):
            return key, value
    merged = (value for key, value in node.value if key.tag == _MERGE)
    return next(filter(None, (_child(value, step) for value in merged)), None)


def _line(mark: Any) -> int:
    return int(mark.line) + 1 if mark else 0

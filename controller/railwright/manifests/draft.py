"""An imported resource with comments for its reviewer, printed so that strings stay strings."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from railwright.api.base import API_VERSION, FieldPath

Heading = Literal["TODO", "Refused", "Invalid"]

_PLAIN = re.compile(r"[A-Za-z][-\w./]*|[0-9.]+/[0-9]+", re.ASCII)
_NOT_TEXT = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class Comment(NamedTuple):
    heading: Heading
    path: FieldPath
    """The field, relative to `spec`. Empty for the whole resource."""
    words: str


@dataclass
class Draft:
    kind: str
    name: str
    spec: dict[str, Any] = field(default_factory=dict)
    comments: list[Comment] = field(default_factory=list)

    def comment(self, heading: Heading, words: str, *path: str | int) -> None:
        escaped = re.sub("[^ -~]", lambda found: ascii(found[0])[1:-1], words)
        self.comments.append(Comment(heading, path, escaped))

    def todo(self, words: str, *path: str | int) -> None:
        self.comment("TODO", words, *path)

    @property
    def resource(self) -> dict[str, Any]:
        head = {"apiVersion": API_VERSION, "kind": self.kind, "metadata": {"name": self.name}}
        return head | {"spec": self.spec}

    def listing(self, heading: Heading) -> Iterator[str]:
        for comment in self.comments:
            if comment.heading == heading:
                steps = (f"[{s}]" if isinstance(s, int) else f".{s}" for s in comment.path)
                place = f"spec{''.join(steps)}: " if comment.path and heading == "TODO" else ""
                yield f"{self.kind} {self.name}: {place}{comment.words}"

    def as_yaml(self) -> str:
        """Prints a list item on one line with its comments after it, and others above the field."""
        comments: dict[FieldPath, list[str]] = {}
        for heading, path, words in self.comments:
            comments.setdefault(path, []).append(f"# {heading}: {words}")
        head = [f"{key}: {_flow(value)}" for key, value in self.resource.items() if key != "spec"]
        return "\n".join([*comments.get((), []), *head, "spec:", *_block(self.spec, (), comments)])


def _block(
    fields: dict[str, Any], at: FieldPath, comments: dict[FieldPath, list[str]]
) -> Iterator[str]:
    indent = "  " * (len(at) + 1)
    for key, value in fields.items():
        path = (*at, key)
        yield from (indent + comment for comment in comments.get(path, []))
        if value and isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _block(value, path, comments)
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            yield f"{indent}{key}:"
            for index, item in enumerate(value):
                yield "  ".join([f"{indent}  - {_flow(item)}", *comments.get((*path, index), [])])
        else:
            yield f"{indent}{key}: {_flow(value)}"


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    return json.dumps(value)

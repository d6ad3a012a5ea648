"""The add, remove and replace operations of RFC 6902, on immutable documents."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

Path = tuple[str, ...]


class NoSuchPath(LookupError):
    """An operation's target, or for an addition its parent, does not exist."""


class Operation(NamedTuple):
    op: str
    path: Path
    value: Any = None

    @classmethod
    def from_json(cls, operation: Mapping[str, Any]) -> Self:
        if operation["op"] not in ("add", "remove", "replace"):
            raise ValueError(f"only add, remove and replace are simulated, not {operation['op']}")
        path = unescape(operation["path"].split("/")[1:])
        return cls(operation["op"], path, operation.get("value"))

    def to_json(self) -> dict[str, Any]:
        value = {} if self.op == "remove" else {"value": self.value}
        return {"op": self.op, "path": pointer(self.path), **value}

    def apply(self, document: Any) -> Any:
        """Returns a new document that shares everything off the path with the old one."""
        return self._apply_below(document, self.path) if self.path else self.value

    def _apply_below(self, node: Any, path: Path) -> Any:
        name, rest = path[0], path[1:]
        inserting = self.op == "add" and not rest
        position = _position(node, name, inserting)
        if position is None:
            raise NoSuchPath(f"can't {self.op} {pointer(self.path)}: '{name}' does not exist")
        node = node.copy()
        if rest:
            node[position] = self._apply_below(node[position], rest)
        elif self.op == "remove":
            del node[position]
        elif inserting and isinstance(position, int):
            node.insert(position, self.value)
        else:
            node[position] = self.value
        return node


def _position(node: Any, name: str, inserting: bool) -> str | int | None:
    if isinstance(node, dict):
        return name if inserting or name in node else None
    if not isinstance(node, list):
        return None
    if name == "-":
        return len(node) if inserting else None
    return int(name) if name.isdecimal() and int(name) < len(node) + inserting else None


def resolve(document: Any, path: Path) -> Any:
    """Returns the node at the path, or None."""
    for name in path:
        position = _position(document, name, inserting=False)
        if position is None:
            return None
        document = document[position]
    return document


def unescape(elements: Iterable[str]) -> Path:
    return tuple(element.replace("~1", "/").replace("~0", "~") for element in elements)


def pointer(path: Path) -> str:
    return "".join("/" + element.replace("~", "~0").replace("/", "~1") for element in path)

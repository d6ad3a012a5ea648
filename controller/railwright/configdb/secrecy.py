"""Hides the secrets in a configuration. Every output goes through this module."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

HIDDEN = "(hidden)"

_SECRET_FIELD = re.compile(
    r"passw|passphrase|secret|(^|[-_])(cak|psk)$|(key|token)$|^(value|community)$", re.IGNORECASE
)
_KEYED_BY_SECRET = "SNMP_COMMUNITY"
# A community may hold a colon, but neither a space nor a comma.
_SECRET_NAME = re.compile(rf"(?<={_KEYED_BY_SECRET}[|/])[^\s,]*[^\s,:]")

Node = tuple[tuple[str, ...], Any]
"""A path from a table down, and the table, entry or value there."""


def is_secret(field: str) -> bool:
    return bool(_SECRET_FIELD.search(field))


def shown_name(table: str, name: str) -> str:
    return HIDDEN if table == _KEYED_BY_SECRET else name


def shown_value(field: str, value: str | list[str]) -> str:
    return HIDDEN if is_secret(field) else value if isinstance(value, str) else ",".join(value)


def shown_path(path: tuple[str, ...]) -> tuple[str, ...]:
    """Hides a secret key in a path that starts at a table."""
    return (path[0], shown_name(*path[:2]), *path[2:]) if len(path) > 1 else path


def shown_node(node: Any, path: tuple[str, ...]) -> Any:
    """Hides the secrets in the table, entry or value at a path."""
    if not isinstance(node, dict):
        return HIDDEN if len(path) == 3 and is_secret(path[2]) else node
    names = told_apart(shown_path((*path, name))[-1] for name in node)
    inner = (shown_node(value, (*path, name)) for name, value in node.items())
    return dict(zip(names, inner, strict=True))


def told_apart(names: Iterable[str]) -> Iterator[str]:
    """Numbers hidden names, since a JSON object would keep only one of several equal keys."""
    hidden = 0
    for name in names:
        hidden += name.endswith(HIDDEN)
        yield f"{name} {hidden}" if hidden > 1 and name.endswith(HIDDEN) else name


def without_secrets(said: str, about: Iterable[Node] = ()) -> str:
    """Hides the secrets of these nodes in outside text, such as a switch's error message."""
    secrets = {secret for path, node in about for secret in _secrets_in(path, node) if secret}
    for secret in sorted(secrets, key=len, reverse=True):
        for form in (repr(secret)[1:-1], secret):
            said = said.replace(form, HIDDEN)
    return _SECRET_NAME.sub(HIDDEN, said)


def _secrets_in(path: tuple[str, ...], node: Any) -> Iterator[str]:
    if len(path) > 1 and path[0] == _KEYED_BY_SECRET:
        yield path[1]
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _secrets_in((*path, name), child)
    elif len(path) == 3 and is_secret(path[2]) and node:
        yield from node if isinstance(node, list) else [str(node)]

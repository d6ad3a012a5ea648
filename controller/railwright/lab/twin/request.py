"""How SONiC's gNMI server turns a Set into a patch for the GCU.

The server tries each operation on a shadow copy of its checkpoint. The shadow is more lenient than
the patch will be: it creates missing parents and prunes empty ones. Most of a Set's surprising
behaviour comes from that difference.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from railwright.lab.twin.config import Config
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.patch import NoSuchPath, Operation, Path, resolve, unescape

_DEEPEST_PATH = len(("table", "key", "field", "index"))


@dataclass(frozen=True)
class SetOps:
    """One gNMI Set. A path is the elements after CONFIG_DB/localhost, with "/" written "~1"."""

    deletes: Sequence[Path] = ()
    replaces: Sequence[tuple[Path, Any]] = ()
    updates: Sequence[tuple[Path, Any]] = ()

    def operations(self) -> list[Operation]:
        """Returns the operations in the server's order, with values round-tripped through JSON."""
        return [
            *(Operation("remove", unescape(path)) for path in self.deletes),
            *(Operation("replace", unescape(path), _sent(value)) for path, value in self.replaces),
            *(Operation("add", unescape(path), _sent(value)) for path, value in self.updates),
        ]


def _sent(value: Any) -> Any:
    return json.loads(json.dumps(value))


def stages_for_reboot(operations: Sequence[Operation]) -> bool:
    """Whether this is a root delete and update, which only writes a file that nothing loads."""
    return [(op, path) for op, path, _ in operations] == [("remove", ()), ("add", ())]


def build_patch(operations: Sequence[Operation], checkpoint: Config) -> list[Operation]:
    if [(op, path) for op, path, _ in operations] == [("replace", ())]:
        return list(operations)
    shadow: Any = checkpoint
    patch = []
    for operation in operations:
        if not 0 < len(operation.path) <= _DEEPEST_PATH:
            raise SetError(Cause.BAD_REQUEST, f"Invalid db table Path {list(operation.path)}")
        if operation.op == "remove" and resolve(shadow, operation.path) is None:
            continue
        try:
            shadow = _try_on_shadow(operation, shadow)
        except NoSuchPath as error:
            message = _describe_absence(shadow, operation.path[0])
            raise SetError(Cause.INAPPLICABLE, message, str(error)) from None
        patch.append(operation)
    return patch


def _try_on_shadow(operation: Operation, shadow: Any) -> Any:
    parents = [operation.path[:depth] for depth in (1, 2) if depth < len(operation.path)]
    if operation.op == "add":
        for parent in parents:
            if resolve(shadow, parent) is None:
                shadow = Operation("add", parent, {}).apply(shadow)
    shadow = operation.apply(shadow)
    if operation.op == "remove":
        for parent in reversed(parents):
            if resolve(shadow, parent) == {}:
                shadow = Operation("remove", parent).apply(shadow)
    return shadow


def _describe_absence(shadow: Any, table: str) -> str:
    """Builds SONiC's error, which prints all that was searched and so can be very long."""
    if table in shadow:
        return f"Invalid entry {_as_go_prints(shadow[table])}"
    return f"Invalid database {table} -> {_as_go_prints(shadow)}"


def _as_go_prints(node: Any) -> str:
    if isinstance(node, dict):
        return f"map[{' '.join(f'{name}:{_as_go_prints(node[name])}' for name in sorted(node))}]"
    if isinstance(node, list):
        return f"[{' '.join(map(_as_go_prints, node))}]"
    return str(node)

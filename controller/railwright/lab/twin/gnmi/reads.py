"""Answers Gets, including each release's behaviour for a path that does not exist."""

from collections.abc import Sequence
from typing import Any

from grpc import StatusCode

from railwright.lab.twin.config import Config, Entry
from railwright.lab.twin.frr import bgp_summary
from railwright.lab.twin.gnmi.status import Rejected
from railwright.lab.twin.patch import Path, resolve
from railwright.lab.twin.release import Release
from railwright.lab.twin.switch import TwinSwitch


def read(release: Release, database: str, sources: Sequence[Config], path: Path) -> Any:
    """Answers a native Get from the first source that has the path. The last source is Redis.

    None means that the reply leaves the path out.
    """
    *checkpoints, redis = sources
    for checkpoint in checkpoints:
        if (node := resolve(checkpoint, path)) is not None:
            return node
    node = resolve(redis, path)
    if not path:
        return node
    table, lenient = path[0], not release.reports_absent_keys
    if len(path) == 1:
        if node:
            return node
        # SONiC looks for the table with a wildcard, which longer names match too.
        if any(name.startswith(table) and redis[name] for name in redis):
            return {} if lenient else None
        raise Rejected(StatusCode.NOT_FOUND, f"Failed to find {database} {table} <nil> []")
    if node not in (None, {}):
        return node
    if lenient and len(path) == 2:
        return {}
    message = "redis: nil" if lenient else f"No valid entry found for path {'/'.join(path)}"
    raise Rejected(StatusCode.NOT_FOUND, message)


def read_legacy(switch: TwinSwitch, database: str, paths: Sequence[Path]) -> list[Any]:
    """Answers a Get with a target other than COUNTERS_DB. An absent table reads as empty."""
    keys = [path[1] for path in paths] if all(path[1:] for path in paths) else None
    names = {name for path in paths for name in path[:1]}
    tables = {name: switch.read_table(database, name, keys) for name in names}
    return [_find(switch.release, database, tables, path) for path in paths]


def _find(release: Release, database: str, tables: Config, path: Path) -> Any:
    if not 1 <= len(path) <= 3:
        raise Rejected(StatusCode.NOT_FOUND, "Invalid db table Path")
    table, key, field = (*path, "", "")[:3]
    rows = tables[table]
    if not key:
        return {name: as_hash(entry) for name, entry in rows.items()}
    if key in rows and (found := resolve(as_hash(rows[key]), path[2:])) is not None:
        return found
    if release.reports_absent_keys:
        name = separator_of(database).join(path)
        raise Rejected(StatusCode.NOT_FOUND, f"No valid entry found on {database} with key {name}")
    if database == "APPL_DB" and not field:
        return {}
    # SONiC mistakes the key for a field of the table.
    raise Rejected(StatusCode.NOT_FOUND, "redis: nil")


def show(switch: TwinSwitch, path: Path, *, is_card: bool) -> Any:
    """Answers the SHOW target. Only the IPv6 BGP summary is simulated: SONiC has no IPv4 one."""
    if switch.version < "202511":
        raise Rejected(StatusCode.NOT_FOUND, "Node not found")  # SONiC passes it to translib.
    if path != ("ipv6", "bgp", "summary"):
        raise _unknown_path("SHOW", path)
    if is_card:  # The server runs vtysh with no namespace.
        raise Rejected(StatusCode.NOT_FOUND, "exit status 1")
    return {"ipv6Unicast": bgp_summary(switch).get("ipv6Unicast", {"peers": None})}


def _unknown_path(target: str, path: Path) -> Rejected:
    message = f"[{' '.join((target, *path))}] not found in clientTrie tree"
    return Rejected(StatusCode.NOT_FOUND, message)


def build_version(version: str | None, path: Path) -> dict[str, str]:
    """Answers the OTHERS target, of which only the build version is simulated."""
    if path != ("osversion", "build"):
        raise _unknown_path("OTHERS", path)
    if version is None:
        error = "open /etc/sonic/sonic_version.yml: no such file or directory"
        return {"build_version": "sonic.NA", "error": error}
    return {"build_version": f"SONiC.{version}", "error": ""}


def separator_of(database: str) -> str:
    return "|" if database in ("CONFIG_DB", "STATE_DB") else ":"


def as_hash(entry: Entry) -> Entry:
    """Encodes an entry as Redis stores it."""
    if list not in map(type, entry.values()):
        return entry or {"NULL": "NULL"}
    fields: Entry = {}
    for field, value in entry.items():
        if isinstance(value, list):
            fields[f"{field}@"] = ",".join(value)
        else:
            fields[field] = value
    return fields

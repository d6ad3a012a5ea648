"""Create-only fields, which the GCU changes by removing their entry and adding it again."""

from collections.abc import Callable, Iterator

from railwright.lab.twin.backlog import Backlog
from railwright.lab.twin.config import Changes, Config, Entry, EntryId, lookup, text
from railwright.lab.twin.model import Validator
from railwright.lab.twin.patch import Operation, Path, resolve

_PEER_FIELDS = ("holdtime", "keepalive", "name", "asn", "local_addr", "nhopself", "rrclient")
# In the order in which the GCU checks them. None means every field.
_FIELDS = {
    "PORT": ("lanes",),
    "LOOPBACK_INTERFACE": ("vrf_name",),
    "BGP_NEIGHBOR": _PEER_FIELDS,
    "BGP_PEER_RANGE": None,
    "BGP_SENTINELS": None,
    "BGP_MONITORS": _PEER_FIELDS,
    "MIRROR_SESSION": None,
}

References = Callable[[Path], list[Path]]


def is_respected(backlog: Backlog, changes: Changes) -> bool:
    """Whether the changes edit no create-only field, and give a new entry all of the target's."""
    for (table, key), new in changes.items():
        if new is None or table not in _FIELDS:
            continue
        fields = _create_only(table, new)
        if (old := lookup(backlog.config, table, key)) is not None:
            if fields != _create_only(table, old):
                return False
        elif fields.keys() != _create_only(table, backlog.target[table][key]).keys():
            return False
    return True


def is_pending(backlog: Backlog) -> bool:
    return any(_edits(backlog))


def to_recreate(backlog: Backlog) -> list[EntryId]:
    """Returns the entries that the GCU knows it must re-create.

    In each table the GCU compares only one create-only field: the first that any entry has.
    """
    found = []
    for (table, key), old, new in _edits(backlog):
        entries = backlog.config[table].values()
        names = _FIELDS[table] or (name for entry in entries for name in entry)
        first = next((name for name in names if any(name in entry for entry in entries)), "")
        if old.get(first) != new.get(first):
            found.append((table, key))
    return found


def blocks_move(
    validator: Validator, config: Config, after: Config, entry_id: EntryId, *, reloads: bool
) -> bool:
    """Whether the GCU rejects a move because of an entry that it has yet to re-create.

    Until that entry is removed, nothing new may refer to it, and if it is a port it stays down.
    When the GCU does not reload its data, it looks for the old references in the new configuration
    instead, and rejects the move if a reference's table or list position has gone.
    """
    if (entry := lookup(after, *entry_id)) is None:
        return False
    status = text(lookup(config, *entry_id), "admin_status")
    if entry_id[0] == "PORT" and status not in ("up", text(entry, "admin_status")):
        return True
    if reloads or entry_id == ("PORT", next(iter(config.get("PORT", ())), "")):
        return any(resolve(config, path) is None for path in validator.references(after, entry_id))
    for table, key, *place in validator.references(config, entry_id):
        referrer = lookup(after, table, key)
        if table not in after or (
            place[1:] and referrer and entry_id[1] not in referrer.get(place[0], ())
        ):
            return True
    return False


def removals(backlog: Backlog, references: References) -> Iterator[Operation]:
    """Yields 202605's removals: references to the first changed entry, then each such entry."""

    def referrers(path: Path) -> Iterator[Path]:
        for reference in references(path):
            yield from referrers(reference)
            yield reference

    changed = [
        ([*_FIELDS].index(entry_id[0]), position if _FIELDS[entry_id[0]] else 0, entry_id)
        for entry_id, old, new in _edits(backlog)
        for position, name in enumerate(_FIELDS[entry_id[0]] or old)
        if name in old and name in new and old[name] != new[name]
    ]
    entry_ids = [entry_id for *_, entry_id in sorted(changed, key=lambda change: change[:2])]
    for path in (*referrers(entry_ids[0]), *entry_ids) if entry_ids else ():
        yield Operation("remove", _with_emptied_parents(backlog.config, path))


def _with_emptied_parents(config: Config, path: Path) -> Path:
    while len(path) > 1 and len(resolve(config, path[:-1])) == 1:
        path = path[:-1]
    return path


def _edits(backlog: Backlog) -> Iterator[tuple[EntryId, Entry, Entry]]:
    """Yields each entry whose create-only fields must change, with its old and new content."""
    for table in _FIELDS:
        for key in backlog.present.get(table, ()):
            old, new = backlog.config[table][key], lookup(backlog.target, table, key)
            if new is not None and _create_only(table, old) != _create_only(table, new):
                yield (table, key), old, new


def _create_only(table: str, entry: Entry) -> Entry:
    return {name: entry[name] for name in _FIELDS[table] or entry if name in entry}

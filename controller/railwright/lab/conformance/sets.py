"""Railwright's assumptions about Sets and about reading CONFIG_DB."""

from railwright.common.text import listed
from railwright.compiler.markers import INERT
from railwright.configdb.config import Config, Edits, Entry, Key, edited, lookup
from railwright.configdb.patch import Op, patch
from railwright.lab.conformance.assumption import assumes
from railwright.lab.conformance.bench import SCRATCH, Bench, Skip, Untrue
from railwright.lab.conformance.entries import WRED, address_on
from railwright.sonic.switch import Denied, SwitchError

_ONE, _OTHER = Key("SCHEDULER", f"{SCRATCH}1"), Key("SCHEDULER", f"{SCRATCH}2")
_SELDOM_USED = ("DOT1P_TO_TC_MAP", "TC_TO_DSCP_MAP", "PFC_PRIORITY_TO_PRIORITY_GROUP_MAP")


@assumes(
    "What a Set adds, edits or removes reads back at once, and nothing else changes.",
    dependents="every write, since each is judged by the read that follows it",
)
async def set_reads_back(bench: Bench) -> None:
    for entry in (INERT, INERT | {"weight": "2"}, None):
        await _write_and_compare(bench, {_ONE: entry})


@assumes(
    "Writing an entry whole erases the fields that it does not list.",
    dependents="repairing an entry that someone has edited",
    needs=set_reads_back,
)
async def update_overwrites(bench: Bench) -> None:
    await bench.write({_ONE: INERT})
    strict: Entry = {"type": "STRICT"}
    expected = edited(bench.config, {_ONE: strict})
    await bench.require([Op("add", _ONE, strict)])
    _compare(bench, expected, f"after {_ONE} was written without its weight")


@assumes(
    "A key with a slash, written ~1 in a path, can be added and removed.",
    dependents="ports' addresses, and revoking an address in a tenant's prefix",
    needs=set_reads_back,
)
async def path_escaping(bench: Bench) -> None:
    # Keep a first address, so that the second is sent in a path and not inside a new table.
    await bench.write(address_on(bench, bench.port, f"{bench.network[1]}/29"))
    key = Key("INTERFACE", f"{bench.port}|{bench.network[9]}/29")
    await _write_and_compare(bench, {key: {}})
    await _write_and_compare(bench, {key: None})


@assumes(
    "An absent table or key reads as empty, even if its name begins another's.",
    dependents="reading a leaf that has no rule yet, and seeing that the last rule has gone",
)
async def absent_is_empty(bench: Bench) -> None:
    client = bench.client
    for database, *path in (
        ("STATE_DB", f"{SCRATCH}TABLE"),
        ("STATE_DB", "ACL_RULE_TABLE", f"{SCRATCH}KEY"),
        ("APPL_DB", "PORT_TAB"),
    ):
        read = client.read_entry if path[1:] else client.read_table
        try:
            found = await read(database, *path)
        except Denied:
            raise
        except SwitchError as error:
            raise Untrue(f"reading {database} {'|'.join(path)} failed: {error}") from None
        if found:
            raise Untrue(f"{database} {'|'.join(path)} gave {listed(found)}")


@assumes(
    "A table comes and goes whole: removing its last key alone is refused.",
    dependents="a leaf's first rule and its last, and unmanaging a switch",
    needs=set_reads_back,
)
async def last_key(bench: Bench) -> None:
    table = next((name for name in _SELDOM_USED if name not in bench.config), None)
    if not table:
        raise Skip(f"it needs an absent table, and the switch has {listed(_SELDOM_USED)}")
    key = Key(table, f"{SCRATCH}MAP")
    await _write_and_compare(bench, {key: {"0": "0"}})
    await _expect_refusal(bench, [Op("remove", key)], f"removed {key}, the last of its table")
    await _write_and_compare(bench, {key: None})


@assumes(
    "A Set that replaces an absent entry is refused, and none of it is written.",
    dependents="the fencing token that keeps a late Set from bringing back a revoked permit",
    needs=set_reads_back,
)
async def stale_token(bench: Bench) -> None:
    ops = [Op("add", _ONE, INERT), Op("replace", _OTHER, INERT)]
    await _expect_refusal(bench, ops, f"replaced {_OTHER}, which is absent")


@assumes(
    "One invalid entry fails the whole Set, and none of it is written.",
    dependents="sending tuning apart from permits, and the checks that `doctor` makes",
    needs=set_reads_back,
)
async def invalid_refuses_all(bench: Bench) -> None:
    ops = [Op("add", _ONE, INERT), Op("add", _OTHER, INERT | {"weight": "0"})]
    await _expect_refusal(bench, ops, f"gave {_OTHER} a weight of 0")


@assumes(
    "WRED and buffer profiles can come and go from 202511, and not before.",
    dependents="telling a change that a Set can make from one that needs a reload",
    needs=set_reads_back,
)
async def restricted_tables(bench: Bench) -> None:
    # Copy an existing buffer profile, which this ASIC is known to accept.
    copies = list(bench.config.get("BUFFER_PROFILE", {}).values())[:1]
    profiles = [("WRED_PROFILE", WRED), *(("BUFFER_PROFILE", copy) for copy in copies)]
    for table, entry in profiles:
        edits: Edits = {Key(table, f"{SCRATCH}1"): entry}
        if any(bench.gcu.needs_reload(bench.config, edits)):
            what = f"added to {table} on {bench.gcu.release}"
            await _expect_refusal(bench, patch(bench.config, edits), what)
        else:
            await _write_and_compare(bench, edits)
            await _write_and_compare(bench, dict.fromkeys(edits))
    if not copies:
        raise Skip("it holds for WRED, but the switch has no buffer profile to copy")


async def _write_and_compare(bench: Bench, edits: Edits) -> None:
    expected = edited(bench.config, edits)
    await bench.write(edits)
    _compare(bench, expected, f"after a Set of {listed(edits)} succeeded")


async def _expect_refusal(bench: Bench, ops: list[Op], what: str) -> None:
    """Expects a Set to fail twice while valid ones succeed, to rule out a lock or lost login."""
    before = bench.config
    for _ in range(2):
        if not await bench.attempt(ops):
            raise Untrue(f"it accepted a Set that {what}")
        _compare(bench, before, f"after it refused a Set that {what}")
        if failure := await bench.attempt([]):
            raise Skip(f"a valid Set fails too, so a refusal proves nothing: {failure}")


def _compare(bench: Bench, expected: Config, when: str) -> None:
    def describe(key: Key) -> str:
        seen, wanted = lookup(bench.config, key), lookup(expected, key)
        if seen is None or wanted is None:
            return f"{key} is {'absent' if seen is None else 'present'}"
        # The switch's own entries may hold secrets.
        return f"{key} is {seen}" if key.name.startswith(SCRATCH) else f"{key} has changed"

    if differences := bench.differences(expected):
        raise Untrue(f"{when}, {listed(map(describe, differences))}")

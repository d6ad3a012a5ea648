"""Simulates SONiC's commands, in the forms that Railwright uses."""

import json
from fnmatch import fnmatchcase
from typing import Any

from railwright.lab.twin.config import lookup
from railwright.lab.twin.errors import Cause, SetError
from railwright.lab.twin.frr import bgp_summaries, bgp_summary
from railwright.lab.twin.gnmi.reads import as_hash, separator_of
from railwright.lab.twin.ssh.machine import Machine, Process
from railwright.lab.twin.switch import TwinSwitch

_DATABASES = ("APPL_DB", "ASIC_DB", "CONFIG_DB", "COUNTERS_DB", "STATE_DB")


async def config(machine: Machine, arguments: list[str], process: Process) -> int:
    if not process.root:
        process.err("Root privileges are required for this operation\n")
        return 1
    match arguments:
        case ["apply-patch", path]:
            return await _apply_patch(machine, path, process)
        case ["save", "-y"]:
            command = "/usr/local/bin/sonic-cfggen -d --print-data > /etc/sonic/config_db.json"
            process.out(f"Running command: {command}\n")
            for switch in (machine.switch, *machine.asics.values()):
                switch.save()
            return 0
    return _not_simulated("config", process)


async def _apply_patch(machine: Machine, path: str, process: Process) -> int:
    hold, machine.faults.next_hold = machine.faults.next_hold, None
    patch: Any = None
    try:
        patch = json.loads(machine.read(path))
        if hold:
            await hold.stop()
        machine.switch.apply_patch(patch)
    except SetError as error:
        reason = _as_reported(error, patch)
    except (OSError, ValueError, LookupError, TypeError) as error:
        reason = str(error)
    else:
        process.out("Patch Applier: localhost: Patch application starting.\n")
        process.out(f"Patch Applier: localhost: Patch: {json.dumps(patch)}\n")
        process.out("Patch Applier: localhost patch application completed.\n")
        process.out("Patch applied successfully.\n")
        return 0
    finally:
        if hold:
            hold.finished.set()
    process.err(
        f"Failed to apply patch due to: {reason}\n"
        "Usage: config apply-patch [OPTIONS] PATCH_FILE_PATH\n"
        f"Try 'config apply-patch -h' for help.\n\nError: {reason}\n"
    )
    return 2


def _as_reported(error: SetError, patch: Any) -> str:
    """Returns the command's error text. Unlike gNMI's, it has the reason. Both quote the patch."""
    if error.cause == Cause.INAPPLICABLE:
        return error.message.removeprefix("Error: ")
    if error.message.startswith("Error: Failed validating"):
        return f"Validate json patch: {patch} failed due to: Data Loading Failed\n{error.reason}"
    return f"Failed to apply patch on the following scopes:\n- localhost: {error.reason}"


def _in_namespace(machine: Machine, arguments: list[str]) -> tuple[TwinSwitch, list[str]]:
    match arguments:
        case ["-n", asic, *rest] if asic in machine.asics:
            return machine.asics[asic], rest
    return machine.switch, arguments


async def cfggen(machine: Machine, arguments: list[str], process: Process) -> int:
    switch, arguments = _in_namespace(machine, arguments)
    match arguments:
        case ["-d", "--print-data"]:
            process.out(json.dumps(switch.config, indent=4) + "\n")
        case ["-j", path, "--write-to-db"] if process.root:
            # sonic-cfggen merges fields, deletes an entry given as null, and writes in name order.
            for table, entries in sorted(json.loads(machine.read(path)).items()):
                for key, fields in sorted(entries.items()):
                    present = lookup(switch.config, table, key) or {}
                    switch.load(table, key, None if fields is None else present | fields)
                    if fields == {}:
                        machine.placeholders.add((table, key))
                    elif fields is None:
                        machine.placeholders.discard((table, key))
        case _:
            return _not_simulated("sonic-cfggen", process)
    return 0


async def db_cli(machine: Machine, arguments: list[str], process: Process) -> int:
    switch, arguments = _in_namespace(machine, arguments)
    if arguments[:1] == ["--"]:
        arguments = arguments[1:]
    elif any(argument.startswith("-") for argument in arguments):
        return _not_simulated("sonic-db-cli", process)
    match arguments:
        case ["CONFIG_DB", "EXISTS", name]:
            table, _, key = name.partition("|")
            process.out(f"{int(lookup(switch.config, table, key) is not None)}\n")
        case ["CONFIG_DB", "HDEL", name, *fields] if fields:
            table, _, key = name.partition("|")
            entry = lookup(switch.config, table, key) or {}
            kept = {f: v for f, v in entry.items() if f + "@" * isinstance(v, list) not in fields}
            if kept != entry:
                stays = kept or (table, key) in machine.placeholders
                switch.load(table, key, kept if stays else None)
            process.out(f"{len(entry) - len(kept)}\n")
        case _:
            return _not_simulated("sonic-db-cli", process)
    return 0


async def db_dump(machine: Machine, arguments: list[str], process: Process) -> int:
    match arguments:
        case ["-n", database, *_] if database in machine.faults.failing_databases:
            process.err("redis.exceptions.ConnectionError: Error 111. Connection refused.\n")
            return 1
        case ["-n", database, "-y", "-k", pattern] if database in _DATABASES:
            switch, separator = machine.switch, separator_of(database)
            content = switch.config if database == "CONFIG_DB" else switch.read_database(database)
            table = pattern.partition(separator)[0]
            if table in ("ROUTE_TABLE", "NEXTHOP_GROUP_TABLE"):
                content = {table: switch.read_table(database, table)}
            hashes = {
                name: {"type": "hash", "value": as_hash(fields)}
                for table, entries in content.items()
                for key, fields in entries.items()
                if fnmatchcase(name := f"{table}{separator}{key}" if key else table, pattern)
            }
            process.out(json.dumps(hashes, indent=2, sort_keys=True))  # No final newline.
            return 0
    return _not_simulated("sonic-db-dump", process)


async def vtysh(machine: Machine, arguments: list[str], process: Process) -> int:
    match arguments:
        case ["-c", "show bgp summary json"] if not machine.asics:
            shown = bgp_summary(machine.switch)
        case ["-c", "show bgp vrf all summary json"] if not machine.asics:
            shown = bgp_summaries(machine.switch)
        case _:
            return _not_simulated("vtysh", process)
    if not machine.runs_bgpd:
        process.err("bgpd is not running\n")
        return 1
    process.out(json.dumps(shown, indent=2) + "\n")
    return 0


async def clear(machine: Machine, arguments: list[str], process: Process) -> int:
    match arguments:
        case ["arp" | "ndp" as table, ip] if process.root:
            if (":" in ip) == (table == "ndp"):
                machine.switch.forget(ip)
            return 0
    return _not_simulated("sonic-clear", process)


async def ip(machine: Machine, arguments: list[str], process: Process) -> int:
    match arguments:
        case ["-n", asic, "neigh", "flush", "to", address] if process.root:
            if asic in machine.asics:
                machine.asics[asic].forget(address)
                return 0
    return _not_simulated("ip", process)


def _not_simulated(name: str, process: Process) -> int:
    process.err(f"{name}: this use is not simulated\n")
    return 2

"""`lab test`: tests the assumptions about SONiC on simulated, virtual or spare switches."""

import os
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, NamedTuple

import typer

from railwright.api.scalars import RELEASES
from railwright.api.switch import Management
from railwright.cli.lab import LabTestCommand
from railwright.cli.shared.config_folder import write_folder
from railwright.cli.shared.options import parse_address
from railwright.cli.shared.output import print_json, say, warn
from railwright.cli.shared.running import confirm
from railwright.cli.shared.source import Source
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.lab.conformance import benches
from railwright.lab.conformance.assumption import Assumption, Result
from railwright.lab.conformance.benches import SwitchUnderTest
from railwright.lab.conformance.hosts import LinuxHost
from railwright.lab.conformance.suite import NotRestored, chosen, run_suite
from railwright.lab.containers.folder import Lab
from railwright.sonic.credentials import Credentials
from railwright.topology.inputs import from_files
from railwright.topology.platforms import INTENTS

_STYLES = {"held": "green", "false": "bold red", "skipped": "yellow"}


class Spare(NamedTuple):
    management: Management
    ports: list[str]
    hosts: list[LinuxHost]


async def run(command: LabTestCommand) -> bool:
    spare, is_real = _spare(command), command.spare is not None or command.folder is not None
    wanted, reports, tally = chosen(command.only or [], command.skip or []), [], Counter[str]()
    async with await _switches_to_test(command, spare) as switches:
        for tested in switches:
            if spare:
                await _ask(tested, spare, yes=command.yes)
            backups = command.state if is_real else None
            results = await _run(tested, wanted, backups, command.as_json)
            reports.append(_report(tested, results))
            tally.update(result.verdict for result in results)
    is_ok = tally["held"] > 0 and not tally["false"]
    if command.as_json:
        print_json({"ok": is_ok, "switches": reports})
    else:
        counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in _STYLES)
        say(f"{counts}.", _STYLES["held" if is_ok else "false"])
        if not is_real:
            say("These switches are simulated. Only a lab or a spare switch tests SONiC itself.")
    return is_ok


def _spare(command: LabTestCommand) -> Spare | None:
    if command.spare is None:
        return None
    management = parse_address("--spare", command.spare, command.transport, ssh=command.ssh)
    ports, hosts = command.ports or [], []
    for text in command.hosts or ():
        if not (found := re.fullmatch(r"(\w[\w.:@-]*):(\w[\w.-]{0,14})", text, re.ASCII)):
            raise typer.BadParameter("write --host like admin@node-1:eth2")
        hosts.append(LinuxHost(found[1], found[2], over_ssh=True))
    machines = {host.name.rpartition("@")[2] for host in hosts}
    if hosts and not len(hosts) == len(machines) == 2 <= len(ports):
        raise typer.BadParameter("give two --port, and a --host on another machine for each")
    return Spare(management, ports, hosts)


async def _switches_to_test(
    command: LabTestCommand, spare: Spare | None
) -> AbstractAsyncContextManager[list[SwitchUnderTest]]:
    release = command.release
    if command.folder:
        return benches.of_lab(Lab.read(command.folder))
    if spare:
        login = Credentials.from_environment(os.environ)
        return benches.spare(spare.management, login, spare.ports, spare.hosts, release)
    if command.files:
        inputs = await Source(command.files).load_fabrics()
        return benches.twins(inputs.topologies.values(), [release] if release else ())
    example = from_files([INTENTS / "example" / "fabric"])
    return benches.twins(example.topologies.values(), [release] if release else RELEASES)


async def _ask(tested: SwitchUnderTest, spare: Spare, *, yes: bool) -> None:
    bench, hosts = tested.bench, listed(host.name for host in spare.hosts)
    confirm(
        f"This writes to {tested.name} ({tested.hwsku}, {tested.version}). It takes "
        f"{bench.port} down and up, gives {listed(bench.ports)}{hosts and f' and {hosts}'} "
        "addresses in 198.18.0.0/16, which BGP may advertise, moves the ports through two VRFs, "
        "and adds ACL tables, routes and profiles. It may edit profiles that only the named "
        "ports use. It undoes all that, but each Set also saves the running configuration.",
        yes=yes,
    )
    # The configuration may have changed while the question waited for an answer.
    if await bench.client.read_config() != bench.found:
        raise UserError(f"Someone has just changed {tested.name}. Nothing was written.")


async def _run(
    tested: SwitchUnderTest, wanted: Sequence[Assumption], backups: Path | None, as_json: bool
) -> list[Result]:
    """Tests one switch. Its backup is kept only if the configuration could not be restored."""
    backup = None
    if backups:
        name = f"{tested.name}.before-test-{time.strftime('%Y%m%dT%H%M%S')}"
        [backup] = write_folder(backups, [(name, tested.bench.found)])
        warn(f"Until the test has put it back, the configuration is kept in {backup}", "dim")
    if not as_json:
        say(f"{tested.name}: {tested.hwsku}, {tested.version}", "bold")
    try:
        results = await run_suite(
            tested.bench,
            wanted,
            on_result=(lambda _: None) if as_json else _show,
            on_stop=lambda: warn("Stopping once the configuration is put back."),
        )
    except NotRestored as error:
        hint = f"\nThe original is in {backup}, for `config replace`." if backup else ""
        raise UserError(f"{tested.name}: {error}{hint}") from None
    except UserError as error:
        _discard(backup)
        raise UserError(f"{tested.name}: {error}") from None
    _discard(backup)
    return results


def _discard(backup: Path | None) -> None:
    if backup:
        backup.unlink()


def _show(result: Result) -> None:
    assumption, verdict, detail = result
    word = verdict.upper() if verdict == "false" else verdict
    say(f"  {word:8}{assumption.name:21}{assumption.claim}", _STYLES[verdict])
    if verdict == "false":
        say(f"{'':10}Seen: {detail}")
        say(f"{'':10}What depends on it: {assumption.dependents}")
    elif detail:
        say(f"{'':10}Why: {detail}")


def _report(tested: SwitchUnderTest, results: list[Result]) -> dict[str, Any]:
    assumptions = [
        {
            "name": assumption.name,
            "claim": assumption.claim,
            "verdict": verdict,
            "detail": detail,
            "dependents": assumption.dependents,
        }
        for assumption, verdict, detail in results
    ]
    switch = {"switch": tested.name, "hwsku": tested.hwsku, "version": tested.version}
    return switch | {"release": tested.bench.gcu.release, "assumptions": assumptions}

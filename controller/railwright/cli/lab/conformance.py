"""`lab test`."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from railwright.api.scalars import RELEASES
from railwright.api.switch import Management
from railwright.cli.shared.config_folder import write_folder
from railwright.cli.shared.output import print_json, say, warn
from railwright.cli.shared.running import Source, confirm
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


@dataclass(frozen=True)
class Spare:
    management: Management
    ports: Sequence[str]
    hosts: Sequence[LinuxHost]
    yes: bool


async def test(
    target: Path | Source | Spare | None,
    release: str | None,
    only: Sequence[str],
    skip: Sequence[str],
    state: Path,
    as_json: bool,
) -> bool:
    """The target is a lab's folder, resources to make twins of, a spare, or else the example."""
    wanted, reports, tally = chosen(only, skip), [], Counter[str]()
    async with await _subjects(target, release) as switches:
        for tested in switches:
            if isinstance(target, Spare):
                await _ask(tested, target)
            backups = state if isinstance(target, Spare | Path) else None
            results = await _run(tested, wanted, backups, as_json)
            reports.append(_report(tested, results))
            tally.update(result.verdict for result in results)
    is_ok = tally["held"] > 0 and not tally["false"]
    if as_json:
        print_json({"ok": is_ok, "switches": reports})
    else:
        counts = ", ".join(f"{tally[verdict]} {verdict}" for verdict in _STYLES)
        say(f"{counts}.", _STYLES["held" if is_ok else "false"])
        if not isinstance(target, Spare | Path):
            say("Twins are Railwright's own model of SONiC. Only a lab or a spare tests SONiC.")
    return is_ok


async def _subjects(
    target: Path | Source | Spare | None, release: str | None
) -> AbstractAsyncContextManager[list[SwitchUnderTest]]:
    match target:
        case Path():
            return benches.of_lab(Lab.read(target))
        case Spare(management, ports, hosts):
            login = Credentials.from_environment(os.environ)
            return benches.spare(management, login, ports, hosts, release)
        case Source():
            inputs = await target.load_fabrics()
            return benches.twins(inputs.topologies.values(), [release] if release else ())
    example = from_files([INTENTS / "example" / "fabric"])
    return benches.twins(example.topologies.values(), [release] if release else RELEASES)


async def _ask(tested: SwitchUnderTest, spare: Spare) -> None:
    bench, hosts = tested.bench, listed(host.name for host in spare.hosts)
    confirm(
        f"This writes to {tested.name} ({tested.hwsku}, {tested.version}). It takes "
        f"{bench.port} down and up, gives {listed(bench.ports)}{hosts and f' and {hosts}'} "
        "addresses in 198.18.0.0/16, which BGP may advertise, and adds ACL tables and profiles. "
        "It may edit profiles that only the named ports use. It undoes all that, but each "
        "Set also saves the running configuration.",
        yes=spare.yes,
    )
    # The answer may have been long in coming.
    if await bench.client.read_config() != bench.found:
        raise UserError(f"Someone has just changed {tested.name}. Nothing was written.")


async def _run(
    tested: SwitchUnderTest, wanted: Sequence[Assumption], backups: Path | None, as_json: bool
) -> list[Result]:
    """A backup outlives only a run that could not put everything back."""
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
            on_stop=_tell_of_stopping,
        )
    except NotRestored as error:
        hint = f"\nThe original is in {backup}, for `config replace`." if backup else ""
        raise UserError(f"{tested.name}: {error}{hint}") from None
    except UserError as error:
        _discard(backup)
        raise UserError(f"{tested.name}: {error}") from None
    _discard(backup)
    return results


def _tell_of_stopping() -> None:
    # The signal may have ended the terminal or the pipe too, on which Rich exits.
    with suppress(OSError, SystemExit):
        warn("Stopping once the configuration is put back.")


def _discard(backup: Path | None) -> None:
    if backup:
        backup.unlink()


def _show(result: Result) -> None:
    assumption, verdict, detail = result
    word = verdict.upper() if verdict == "false" else verdict
    say(f"  {word:8}{assumption.name:21}{assumption.claim}", _STYLES[verdict])
    if verdict == "false":
        say(f"{'':10}Seen: {detail}")
        say(f"{'':10}What rests on it: {assumption.dependents}")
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

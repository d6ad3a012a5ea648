"""Tests the assumptions on a bench, and always restores the switch afterwards."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from railwright.common.errors import UserError
from railwright.common.text import listed, suggest
from railwright.lab.conformance import access, counters, packets, ports, rules, sets, vrfs
from railwright.lab.conformance.assumption import Assumption, Result
from railwright.lab.conformance.bench import Bench, Skip, Stopped, Untrue
from railwright.sonic.switch import Denied

ASSUMPTIONS = (
    sets.set_reads_back,
    sets.update_overwrites,
    sets.path_escaping,
    sets.absent_is_empty,
    sets.last_key,
    sets.stale_token,
    sets.invalid_refuses_all,
    sets.restricted_tables,
    access.login_required,
    rules.in_ports_table,
    rules.rule_status,
    rules.inactive_rule,
    rules.rule_counter,
    rules.ipv6_table,
    rules.allow_matches,
    rules.default_deny_rules,
    counters.port_counters,
    counters.queue_counters,
    counters.watermarks,
    counters.watchdog_status,
    counters.counter_stream,
    packets.in_ports_drop,
    packets.neighbour_status,
    ports.address_status,
    ports.lldp_names,
    ports.bgp_sessions,
    ports.rules_flap_nothing,
    ports.wred_edit,
    ports.buffer_edit,
    ports.rebinding_flaps,
    vrfs.vrf_move,
    vrfs.vrf_edit_ignored,
    vrfs.vrf_move_flaps_nothing,
    vrfs.vrf_separates,
    vrfs.vrf_leak,
)


class NotRestored(UserError):
    pass


def chosen(only: Collection[str], skip: Collection[str]) -> list[Assumption]:
    names = [assumption.name for assumption in ASSUMPTIONS]
    for name in (*only, *skip):
        if name not in names:
            hint = suggest(name, names, f"use one of {', '.join(names)}")
            raise UserError(f"There is no assumption {name}; {hint}")
    wanted = [a for a in ASSUMPTIONS if a.name in (only or names) and a.name not in skip]
    if not wanted:
        raise UserError("--only and --skip leave nothing to test; give fewer")
    return wanted


async def run_suite(
    bench: Bench,
    wanted: Sequence[Assumption] = ASSUMPTIONS,
    on_result: Callable[[Result], None] = lambda _: None,
    on_stop: Callable[[], None] = lambda: None,
) -> list[Result]:
    """Runs the suite. Cancelling stops it between Sets, as a switch still runs a cancelled Set."""
    work = asyncio.create_task(_run(bench, wanted, on_result))
    while not work.done():
        try:
            await asyncio.wait([work])
        except asyncio.CancelledError:
            bench.stopping = True
            on_stop()
    results = work.result()
    if bench.stopping:
        raise UserError("interrupted; its configuration is as it was found")
    return results


async def _run(
    bench: Bench, wanted: Sequence[Assumption], on_result: Callable[[Result], None]
) -> list[Result]:
    results: dict[Assumption, Result] = {}
    try:
        with suppress(Stopped):
            await bench.begin()
            for assumption in ASSUMPTIONS:
                result = Result(assumption, "skipped", "it was not asked for")
                if assumption in wanted:
                    result = await _test(bench, assumption, results)
                    on_result(result)
                    await bench.tidy()
                results[assumption] = result
    finally:
        await _restore(bench)
    return list(results.values())


async def _test(bench: Bench, assumption: Assumption, earlier: dict[Assumption, Result]) -> Result:
    needed = assumption.needs
    while needed:
        if earlier[needed].verdict == "false":
            return Result(assumption, "skipped", f"it needs {needed.name}, which is false")
        needed = needed.needs
    try:
        await assumption.test(bench)
    except Untrue as seen:
        return Result(assumption, "false", str(seen))
    except (Skip, Denied) as why:
        return Result(assumption, "skipped", str(why))
    return Result(assumption, "held")


async def _restore(bench: Bench) -> None:
    try:
        await bench.end()
    except UserError as error:
        raise NotRestored(f"its configuration may not be as it was found: {error}") from error
    if changed := bench.differences(bench.found):
        problem = f"the switch or someone else has changed {listed(changed, 12)}"
        raise NotRestored(f"the test's own entries are undone, but {problem}")

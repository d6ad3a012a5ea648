"""Runs the same work on every switch, with Nornir."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from nornir.core import Nornir
from nornir.core.inventory import Host
from nornir.core.task import Task
from nornir.plugins.runners import ThreadedRunner

from railwright.cli.shared.output import progress, say
from railwright.common.errors import UserError
from railwright.common.text import listed
from railwright.k8s.nornir_inventory import inventory_of
from railwright.topology.inputs import Inputs
from railwright.topology.topology import Topology

WORKERS = 64
_T = TypeVar("_T")


async def on_each_switch(
    inputs: Inputs, work: Callable[[Topology, str], Awaitable[_T]], label: str
) -> dict[str, _T | UserError]:
    """Returns the result or error of `work` on each switch that forwards.

    Nornir's threads pass the work to this event loop, which owns the clients and their deadlines.
    """
    loop = asyncio.get_running_loop()
    running: set[asyncio.Task[Any]] = set()
    stopped = False

    async def attempt(host: Host) -> _T | UserError:
        task = asyncio.current_task()
        if stopped or not task:
            return UserError("interrupted")
        running.add(task)
        try:
            return await work(inputs.topologies[host["fabric"]], host.name)
        except UserError as error:
            return error
        except asyncio.CancelledError:
            return UserError("interrupted")
        finally:
            running.discard(task)
            on_done()

    def run(task: Task) -> _T | UserError:
        return asyncio.run_coroutine_threadsafe(attempt(task.host), loop).result()

    forwarding = {name for t in inputs.topologies.values() for name in t.forwarding_switches}
    fleet = Nornir(inventory_of(inputs.topologies.values()), runner=ThreadedRunner(WORKERS))
    fleet = fleet.filter(filter_func=lambda host: host.name in forwarding)
    with progress(label, len(forwarding)) as on_done:
        try:
            results = await asyncio.to_thread(fleet.run, run)
        finally:
            stopped = True
            for unfinished in running:
                unfinished.cancel()
    for result in results.values():
        if result.exception:
            raise result.exception
    return {name: results[name].result for name in fleet.inventory.hosts}


def left_out(inputs: Inputs) -> list[str]:
    switches = (s for topology in inputs.topologies.values() for s in topology.switches.values())
    return [switch.name for switch in switches if not switch.spec.forwards]


def say_left_out(inputs: Inputs) -> None:
    if names := left_out(inputs):
        say(f"Left out, as Planned or Fenced: {listed(names)}.", "dim")

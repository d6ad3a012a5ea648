"""What a job's start costs the operator and the API server, by counting."""

import asyncio
from dataclasses import replace

import pytest

from railwright.executor import priority
from railwright.k8s.client import KubeClient
from railwright.operator.reconcilers import intents
from railwright.topology.inventory import Inventory
from tests.fabrics import clos
from tests.operator.site import TIMING

NO_REREADS = replace(TIMING, reread=3600)


def spy(monkeypatch, cls, method, note):
    """Returns a list that gets `note(*arguments)` for each call."""
    calls, real = [], getattr(cls, method)

    def noting(self, *arguments, **options):
        calls.append(note(*arguments))
        return real(self, *arguments, **options)

    monkeypatch.setattr(cls, method, noting)
    return calls


@pytest.fixture
def no_timers(monkeypatch):
    """Leaves an intent only its switches to wake it."""
    monkeypatch.setattr(intents, "RECHECK_SECONDS", 3600)
    monkeypatch.setattr(intents, "LONGEST_SECONDS", 3600)


async def test_a_waiting_intent_wakes_only_for_its_switches(site, monkeypatch, no_timers):
    await site.running(clos(rails=1), gate=False, timing=NO_REREADS)
    hold = site.server.faults["leaf-0-0"].hold_next()
    await site.author("red", "slow", [0])
    await hold.reached.wait()
    await site.expect_intents("red", {"slow": ([0], "Programming")})
    await asyncio.sleep(0.5)  # It looks once more, on seeing its own status.
    woken = spy(monkeypatch, intents.Intents, "_condition", lambda key, _: key.partition("/")[2])
    await site.author("blue", "other", [3])
    await site.expect_intents("blue", {"other": ([3], "Isolated")})
    assert set(woken) == {"other"}
    hold.release()
    await site.expect_intents("red", {"slow": ([0], "Isolated")})


async def test_a_handover_needs_no_timer(site, no_timers):
    await site.running(clos(rails=1), timing=NO_REREADS)
    await site.submit("red", "first", [0, 3])
    await site.expect_running_pods("red", 2)
    await site.submit("blue", "second", [0, 3])
    await site.nodes.finish(site.namespace("red"), "first")
    await site.expect_running_pods("blue", 2)
    await site.expect_intents("red", {})


async def test_a_job_is_resolved_once_and_only_its_ports_are_written_first(site, monkeypatch):
    await site.running(clos(rails=1), timing=NO_REREADS)
    monkeypatch.setattr(priority, "EXPECTED_SECONDS", 3600)
    monkeypatch.setattr(priority.Priority, "seconds_to_defer", lambda self, *_: self.outranks())
    monkeypatch.setattr(priority, "DEFAULT_SECONDS", 3600)
    resolved = spy(monkeypatch, Inventory, "resolve", lambda intent: intent.name)
    patched = spy(monkeypatch, KubeClient, "patch", lambda kind, name, body, *_: (kind.kind, body))
    await site.submit("red", "job", [0, 3])
    await site.expect_intents("red", {"job": ([0, 3], "Isolated")})
    assert len(resolved) == 1
    ours = [kind for kind, body in patched if kind == "FabricIntent" or "released" in str(body)]
    assert ours[:3] == ["FabricIntent", "Pod", "Pod"]

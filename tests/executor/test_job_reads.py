"""A job's Set is confirmed by a few tables. Anything unexpected brings a read of them all."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from time import monotonic

import pytest

from railwright.compiler import markers
from railwright.executor import executor
from railwright.executor.events import Sent
from railwright.lab.twin import VERSIONS
from railwright.sonic.gnmi import GnmiClient
from tests.executor.lab import TIMING, lab_of
from tests.fabrics import claim, clos
from tests.operator.site import eventually
from tests.planner.samples import RED, compact, with_prefixes
from tests.planner.simulation import release_if_ready

LEAF = "leaf-0-0"
ADDRESS = "Ethernet0|10.200.0.0/31"


@asynccontextmanager
async def converged(monkeypatch, version="202605", timing=TIMING):
    """Yields a lab that logs each Set and each read of CONFIG_DB in `calls`."""
    documents = with_prefixes(clos(2, rails=1, spines=0, version=version), red=[RED])
    calls = []

    def log(name):
        method = getattr(GnmiClient, name)

        def logged(client, *arguments):
            calls.append(name)
            return method(client, *arguments)

        monkeypatch.setattr(GnmiClient, name, logged)

    async def is_at_rest():
        writers = lab.rollout._writers.values()
        return lab.rollout.started.is_set() and all(writer.is_idle for writer in writers)

    async def run(nodes):
        calls.clear()
        job = claim(lab.planner.topology, "red", nodes) if nodes else None
        lab.rollout.wake(lab.planner.set_claims({"job": job}))
        await eventually(is_at_rest)

    for name in ("read_config", "confirms", "write"):
        log(name)
    async with lab_of(documents, compact(documents)) as lab, lab.applying(documents, timing=timing):
        await eventually(is_at_rest)
        lab.calls, lab.run, lab.twin = calls, run, lab.twins[LEAF]
        yield lab


def knows_the_switch(lab):
    return lab.planner.views[LEAF].config == lab.twin.config


@pytest.mark.parametrize("version", VERSIONS)
async def test_a_job_starts_grows_and_ends_with_no_whole_read(monkeypatch, version):
    async with converged(monkeypatch, version) as lab:
        await lab.run([0])
        assert lab.calls == ["confirms", "write", "confirms"]
        assert release_if_ready(lab.planner, "job").reason == "Isolated"
        lab.faults[LEAF].programming_lag = 0.05
        for nodes in ([0, 1], []):
            await lab.run(nodes)
            assert set(lab.calls) == {"confirms", "write"}
            assert knows_the_switch(lab)
        assert lab.reasons == {LEAF: "Converged"}


async def test_the_first_job_does_not_make_the_ledger_forget_that_the_switch_joined(monkeypatch):
    async with converged(monkeypatch) as lab:
        ledgers = []
        lab.twin.on_move = lambda _: ledgers.append(lab.state_store.documents[LEAF, "ledger"])
        await lab.run([0])
        assert json.loads(ledgers[0])["joined"]


async def test_an_entry_that_someone_added_is_read_before_a_set_could_overwrite_it(monkeypatch):
    async with converged(monkeypatch) as lab:
        lab.twin.load("INTERFACE", ADDRESS, {"scope": "global"})
        await lab.run([0])
        assert lab.calls[:2] == ["confirms", "read_config"]
        assert lab.twin.config["INTERFACE"][ADDRESS] == {"scope": "global"}


def swap_token(twin):
    (token,) = markers.tokens(twin.config)
    twin.load(*markers.token_key(token), None)
    twin.load(*markers.token_key(token + 5), markers.INERT)


def unbind(twin):
    table = twin.config["ACL_TABLE"]["RW_ISOLATE"]
    twin.load("ACL_TABLE", "RW_ISOLATE", table | {"ports": table["ports"][1:]})


def empty(table):
    return lambda twin: [twin.load(table, name, None) for name in [*twin.config[table]]]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("meddle", [swap_token, unbind, empty("ACL_TABLE"), empty("ACL_RULE")])
async def test_what_a_set_should_not_have_left_is_read_whole(monkeypatch, version, meddle):
    async with converged(monkeypatch, version) as lab:
        seen = asyncio.get_running_loop().create_future()

        def on_event(event):
            if isinstance(event, Sent) and not seen.done():
                meddle(lab.twin)
            elif "write" in lab.calls and not seen.done():
                seen.set_result((lab.calls[-3:], knows_the_switch(lab)))

        lab.on_event = on_event
        await lab.run([0])
        assert await seen == (["write", "confirms", "read_config"], True)


async def test_a_set_that_failed_is_read_whole(monkeypatch):
    async with converged(monkeypatch) as lab:
        lab.faults[LEAF].fail_next_after = 9
        await lab.run([0])
        assert lab.calls[:3] == ["confirms", "write", "read_config"]


async def test_a_rule_that_is_never_programmed_does_not_stop_the_search_for_drift(monkeypatch):
    async with converged(monkeypatch, timing=replace(TIMING, reread=0.2, longest_poll=0.01)) as lab:
        lab.faults[LEAF].programming_lag = 999
        starting = asyncio.create_task(lab.run([0]))

        async def has_read(port):
            return (
                "write" in lab.calls and lab.planner.views[LEAF].config["PORT"]["Ethernet0"] == port
            )

        port = lab.twin.config["PORT"]["Ethernet0"]
        await eventually(lambda: has_read(port))
        lab.twin.load("PORT", "Ethernet0", described := port | {"description": "theirs"})
        await eventually(lambda: has_read(described))
        starting.cancel()


async def test_a_job_waits_behind_no_other_switchs_reads(monkeypatch):
    monkeypatch.setattr(executor, "CONCURRENT_READS", 1)
    documents, is_stuck = clos(2, rails=1, spines=1), asyncio.Event()
    read_config, timing = GnmiClient.read_config, replace(TIMING, reread=0.05)

    async def reading(client):
        if client.management.port == lab.server.ports["spine-0"]:
            is_stuck.set()
            await asyncio.Event().wait()
        return await read_config(client)

    async def reason():
        return release_if_ready(lab.planner, "job").reason

    async def reasons():
        return {*lab.reasons.values()}

    async with lab_of(documents, compact(documents)) as lab, lab.applying(documents, timing=timing):
        await eventually(reasons, {"Converged"})
        monkeypatch.setattr(GnmiClient, "read_config", reading)
        await asyncio.wait_for(is_stuck.wait(), 45)
        await asyncio.sleep(timing.reread * 4)  # The leaf's routine read comes due.
        lab.rollout.wake(lab.planner.set_claims({"job": claim(lab.planner.topology, "red", [0])}))
        await eventually(reason, "Isolated")


async def test_a_job_waits_behind_no_answers_that_are_yet_to_be_taken_in(monkeypatch):
    async with converged(monkeypatch) as lab, lab.rollout._shared.turn:
        writer = lab.rollout._writers[LEAF]
        writer._reads.next_at = writer._reads._routine_at = monotonic()
        writer.wake()
        await asyncio.sleep(0.1)
        await lab.run([0])
        assert release_if_ready(lab.planner, "job").reason == "Isolated"

"""What the last release stored opens whole."""

import json

import pytest

from railwright.executor.history import History, undo_of
from railwright.executor.ledger import Ledgers
from railwright.executor.state_folder import StateFolder
from railwright.k8s.kinds import NAMESPACE, SECRET
from railwright.k8s.secrets import SecretStateStore
from tests import released
from tests.cli.conftest import command
from tests.executor.lab import MemoryStateStore
from tests.fabrics import write


def records_of(case, switch):
    stored = released.stored(case)
    contents = (stored.get((switch, document)) for document in ("history", "jobs"))
    records = [r for content in contents if content for r in json.loads(content)["records"]]
    return sorted(records, key=lambda record: record["time"])


async def assert_opens_whole(case, state_store):
    """Writing back what was read loses nothing."""
    for switch in released.configs(case):
        was, copy = json.loads(released.stored(case)[switch, "ledger"]), MemoryStateStore()
        await Ledgers(copy).keep(switch, *await Ledgers(state_store).load(switch))
        now = json.loads(copy.documents[switch, "ledger"])
        assert was.pop("format") == 1
        assert bool(was["originals"]) == (case != "audit")
        assert {field: now[field] for field in was} == was

        records = await History(state_store, switch).records("history", "jobs")
        assert records
        for record, old in zip(records, records_of(case, switch), strict=True):
            assert json.loads(json.dumps({field: getattr(record, field) for field in old})) == old


@pytest.mark.parametrize("case", released.CASES)
async def test_a_state_folder_opens_whole(case, tmp_path):
    await assert_opens_whole(case, StateFolder(released.state(case, tmp_path)))


async def test_an_operators_secrets_open_whole(kube):
    created = await kube.create(NAMESPACE, {"metadata": {"generateName": "released-"}})
    namespace = created["metadata"]["name"]
    for secret in released.secrets():
        secret["metadata"]["namespace"] = namespace
        await kube.apply(SECRET, secret)
    await assert_opens_whole("ipv4", SecretStateStore(kube, namespace))
    await kube.delete(NAMESPACE, namespace)


async def test_history_shows_every_set(tmp_path):
    path = write(tmp_path / "fabric.yaml", released.documents("dual"))
    line = f"history -f {path} --state {released.state('dual', tmp_path / 'state')} --last 999"
    shown = (await command(f"{line} -o json"))["sets"]
    for switch in released.configs("dual"):
        assert [
            (s["time"], s["stage"], len(s["edits"])) for s in shown if s["switch"] == switch
        ] == [(r["time"], r["stage"], len(r["edits"])) for r in records_of("dual", switch)]
    text = await command(f"{line} --diff")
    assert text.count("by admin@workstation") == len(shown)
    assert "weight: 70 -> 80" in text


async def test_the_last_rollout_can_be_taken_back(tmp_path):
    state_store, switches = StateFolder(released.state("ipv4", tmp_path)), released.configs("ipv4")
    undo = await undo_of(records_of("ipv4", "spine-1")[-1]["rollout"], state_store, switches)
    assert set(undo.steps) == set(switches)
    was, now = undo.steps["spine-1"]["SCHEDULER", "RW_Q3"]
    assert (was["weight"], now["weight"]) == ("70", "80")

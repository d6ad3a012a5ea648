"""The commands of adoption and rollout, against simulated switches in this process."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from railwright.configdb.config import Key, edited
from railwright.lab.twin_fabric.boot import running_twins
from tests import released
from tests.cli.conftest import command
from tests.fabrics import ADOPTED, clos, intent, load, spec_of, stock, write
from tests.shared import SHARED, needs_shared
from tests.witness import without_markers

NODE_1 = "10.128.0.3"


def fabric(**settings):
    return [*clos(4, rails=1, per_leaf=2, **settings), intent("red/a", [0, 2])]


@pytest.fixture
def site(tmp_path, monkeypatch):
    """`run` gives a command the twins' resources as they are then."""
    monkeypatch.chdir(tmp_path)

    @asynccontextmanager
    async def running(documents, current=None, **options):
        async with running_twins(load(documents), current, **options) as twins:

            async def run(line, status=0):
                write(Path("site.yaml"), twins.manifests)
                return await command(f"{line} -f site.yaml", status)

            yield run, twins.manifests, twins.server

    return running


def configs(server):
    return {name: twin.config for name, twin in server.switches.items()}


@pytest.mark.parametrize("protocol", ["Gnmi", "Ssh"])
async def test_from_audit_to_enforce_and_back_to_how_it_was(site, protocol):
    documents, found = fabric(mode="Audit", **ADOPTED), stock(fabric())
    spec_of(documents, "leaf-0-0")["management"]["protocol"] = protocol
    async with site(documents, found) as (run, manifests, server):
        leaf = server.switches["leaf-0-0"]
        audited = await run("apply")
        assert "count any -> 10.128.0.0/9" in audited
        assert "run `counterpoll acl enable`" in audited
        leaf.load("FLEX_COUNTER_TABLE", "ACL", {"FLEX_COUNTER_STATUS": "enable"})
        found["leaf-0-0"]["FLEX_COUNTER_TABLE"] = leaf.config["FLEX_COUNTER_TABLE"]
        assert leaf.send("Ethernet0", NODE_1, 7)
        assert leaf.send("Ethernet0", "10.128.0.5", 100)
        notes = {n["subject"]: n["message"] for n in (await run("plan -o json"))["notes"]}
        assert notes["Switch leaf-0-0"].endswith("enforcing would have dropped 7 packets")

        spec_of(manifests[1:], "f")["mode"] = "Enforce"
        await run("apply")
        unproved = (await run("verify -o json", status=1))["findings"]
        assert {finding["kind"] for finding in unproved} == {"LoginsOpen", "UnknownTable"}
        await run("apply --allow-disruption")
        for name, twin in server.switches.items():
            twin.load("SITE_NOTES", "rack", None)
            del found[name]["SITE_NOTES"]
        assert "Proved" in await run("verify")
        assert not leaf.send("Ethernet0", NODE_1)

        enforcing = configs(server)
        assert "- ACL_TABLE|RW_ISOLATE" in await run("unmanage --all --dry-run")
        assert configs(server) == enforcing
        assert "can now reach every host of f" in await run("unmanage --all")
        assert (configs(server), leaf.saved, leaf.flaps) == (found, found["leaf-0-0"], [])
        assert not [*Path().rglob("*.writing")]
        assert "Nothing to write" in await run("unmanage --all")


async def test_an_upgrade_waits_for_approval_and_the_final_deny_rule_can_be_undone(site):
    state = f"--state {released.state('ipv4', Path('state'))}"
    async with site(released.documents("ipv4"), released.configs("ipv4")) as (run, _, server):
        leaf = server.switches["leaf-0-0"]
        assert "the deny stage would drop whatever hosts send" in await run(f"plan {state}")
        assert "Switch leaf-0-0: NoDefaultDeny" in await run(f"apply {state}")
        assert leaf.send("Ethernet0", "192.0.2.9")
        assert "NoDefaultDeny" in await run("verify", status=1)
        (rollout,) = (await run(f"apply {state} --allow-disruption -o json"))["rollouts"]
        assert (leaf.send("Ethernet0", "192.0.2.9"), "Proved" in await run("verify")) == (
            False,
            True,
        )
        await run(f"apply {state} --undo {rollout}")
        assert leaf.send("Ethernet0", "192.0.2.9")
        assert not leaf.send("Ethernet0", NODE_1)


async def test_unmanage_wants_names_that_it_knows_and_their_ledgers(site):
    async with site(fabric()) as (run, _, server):
        assert "name the switches, or give --all" in await run("unmanage", status=2)
        assert "did you mean leaf-0-0?" in await run("unmanage leaf-00 spine-0", status=1)
        assert "use the --state or cluster that wrote" in await run("unmanage spine-0", status=1)
        assert {twin.sets for twin in server.switches.values()} == {0}


async def test_a_rollout_that_pauses_says_how_to_undo_it_and_the_history_has_both(site):
    async with site(fabric()) as (run, manifests, server):
        await run("apply")
        before = configs(server)
        spec_of(manifests[1:], "f")["classes"][0]["weight"] = 60
        server.faults["spine-0"].fail_next_after = 0
        result = await run("apply -o json", status=1)
        (rollout,), (problem,) = result["rollouts"], result["problems"]
        assert problem["message"].endswith(f"take it back with `apply --undo {rollout}`")
        assert "weight: 60 -> 80" in await run(f"plan --undo {rollout}")
        assert "The resources still ask for the change" in await run(f"apply --undo {rollout}")
        assert [*map(without_markers, configs(server).values())] == [
            *map(without_markers, before.values())
        ]
        sets = (await run("history leaf-0-0 -o json"))["sets"]
        assert [s["reason"] for s in sets] == ["Jobs", "Jobs", "Resources", "Undo"]
        assert "weight: 80 -> 60" in await run("history leaf-0-0 --diff --last 2")
        assert "see `railwright history`" in await run("apply --undo other", status=1)


async def test_what_the_gcu_refuses_is_loaded_directly_only_if_asked_and_allowed(site):
    async with site(fabric(version="202505")) as (run, manifests, server):
        storage = {"name": "storage", "dscp": 32, "pfcPriority": 4, "lossless": True}
        spec_of(manifests[1:], "f")["classes"].append(storage)
        assert "or set management.directLoad" in await run("apply --allow-disruption", status=1)
        assert not any("RW_Q4_400G" in c["WRED_PROFILE"] for c in configs(server).values())
        for name in server.switches:
            spec_of(manifests[1:], name)["management"]["directLoad"] = True
        assert "bypass the Generic Config Updater on leaf-0-0" in await run("apply", status=1)
        await run("apply --allow-disruption")
        assert all("RW_Q4_400G" in twin.saved["WRED_PROFILE"] for twin in server.switches.values())
        assert "Proved" in await run("verify")


async def test_a_foreign_invalid_entry_is_named_before_any_switch_is_written(site):
    found = stock(fabric())
    dangling = {Key("QUEUE", "Ethernet0|1"): {"scheduler": "gone"}}
    found["leaf-1-0"] = edited(found["leaf-1-0"], dangling)
    async with site(fabric(**ADOPTED), found) as (run, _, server):
        refusal = await run("apply", status=1)
        assert "Switch leaf-1-0: InvalidEntries" in refusal
        assert "QUEUE|Ethernet0|1" in refusal
        assert configs(server) == found


@needs_shared
async def test_a_plan_is_validated_against_models_fetched_from_the_switch(site):
    entry = {"NTP_SERVER": {"10.9.9.9": {"version": "9"}}}
    async with site(fabric(), yang_models=SHARED / "sonic-yang/202605") as (run, manifests, server):
        await run("plan --yang models")
        assert Path("models/202605/sonic-acl.yang").exists()
        spec_of(manifests[1:], "f")["overlays"] = [{"name": "ntp", "template": json.dumps(entry)}]
        refusal = await run("apply --yang models", status=1)
        assert "its models refuse the overlays Set: (1) NTP_SERVER|10.9.9.9" in refusal
        assert {twin.sets for twin in server.switches.values()} == {0}


@pytest.mark.parametrize("protocol", ["Gnmi", "Ssh"])
async def test_no_secret_reaches_a_diff_the_history_or_an_error(site, protocol):
    found = stock(fabric())
    documents = fabric(**ADOPTED)
    for name in found:
        spec_of(documents, name)["management"]["protocol"] = protocol
        found[name]["NTP_KEY"] = {"1": {"type": "md5", "value": "hunter2"}}
    found["spine-0"]["SNMP_COMMUNITY"] = {"hunter2": {"TYPE": "RW"}}
    communities = {name: {"TYPE": "RO"} for name in ("hunter2", "swordfish")}
    key = json.dumps({"NTP_KEY": {"1": {"value": "swordfish"}}, "SNMP_COMMUNITY": communities})
    spec_of(documents, "f")["overlays"] = [{"name": "ntp", "template": key}]
    async with site(documents, found) as (run, manifests, server):
        shown = [await run("plan"), await run("plan -o json")]
        assert "value: (hidden) -> (hidden)" in shown[0]
        assert "+ SNMP_COMMUNITY|(hidden)  TYPE=RO" in shown[0]
        assert "{'(hidden)': {'TYPE': 'RO'}, '(hidden) 2': {'TYPE': 'RO'}}" in str(shown[1])

        overlays = spec_of(manifests[1:], "f")["overlays"]
        overlays.append({"name": "unmodelled", "template": '{"SITE_NOTES": {"a": {"b": "c"}}}'})
        shown.append(await run("apply", status=1))
        assert "the overlays Set failed" in shown[-1], "the updater quotes a patch that it refuses"
        overlays.pop()
        for line in ("apply -o json", "history --diff", "history -o json", "doctor"):
            shown.append(await run(line))
        assert server.switches["spine-0"].config["NTP_KEY"]["1"]["value"] == "swordfish"
        assert server.switches["spine-0"].config["SNMP_COMMUNITY"] == communities
        shown.append(await run("unmanage --all"))
        assert server.switches["spine-0"].config["SNMP_COMMUNITY"] == {"hunter2": {"TYPE": "RW"}}
        keys = (manifests[0]["stringData"][name] for name in ("tls.key", "ssh-privatekey"))
        for secret in ("hunter2", "swordfish", *(key.splitlines()[2] for key in keys)):
            assert secret not in str(shown)

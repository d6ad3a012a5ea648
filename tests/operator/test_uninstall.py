import pytest

from railwright.common.errors import UserError
from railwright.configdb.config import Key
from railwright.executor.ledger import Ledgers
from railwright.k8s.kinds import LEASE, NODE, POD, SECRET
from railwright.k8s.secrets import SecretStateStore
from railwright.k8s.store import API_KINDS
from tests.fabrics import ADOPTED, clos, stock
from tests.operator.commands import (
    UNINSTALLER,
    everything_passing,
    problems,
    quick_commands,
    watch_moves,
)
from tests.witness import pairs

commands = pytest.fixture(quick_commands, name="commands")


async def leftovers(site):
    kinds = (*API_KINDS.values(), LEASE)
    items = [i for kind in kinds for i in await site.kube.list(kind, "railwright-system")]
    items += await site.intents("red") + await site.intents("blue")
    items += [
        p
        for p in await site.kube.list(POD)
        if "railwright.dev/isolation" in p["metadata"].get("finalizers", ())
    ]
    items += [
        n
        for n in await site.kube.list(NODE)
        if "railwright.dev" in str(n["spec"]) + str(n["metadata"]["labels"])
    ]
    secrets = await site.kube.list(SECRET, "railwright-system")
    items += [secret for secret in secrets if secret["type"].startswith("railwright.dev/")]
    return {item["metadata"]["name"] for item in items}


async def test_it_resumes_after_a_failure_and_leaves_nothing(site, commands):
    commands = await commands.bound_to(site, UNINSTALLER)
    originals = stock(clos(rails=1))
    await site.build(clos(rails=1, **ADOPTED), originals)
    site.start()
    await site.expect("Fabric", "f", "LoginsOpen")
    await site.expect_gate()
    await site.submit("red", "job", [0, 3])
    await site.expect_intents("red", {"job": ([0, 3], "Isolated")})
    taint = {"key": "ports-held.railwright.dev/gone", "effect": "NoSchedule"}
    tainted = {"metadata": {"labels": {taint["key"]: "true"}}, "spec": {"taints": [taint]}}
    await site.kube.patch(NODE, "n5", tainted)
    cuts, sets, everything = watch_moves(site, pairs([0, 3])), site.sets(), await leftovers(site)

    site.server.faults["spine-0"].unreachable = True
    with pytest.raises(UserError, match="spine-0: "):
        await commands.uninstall()
    site.server.faults["spine-0"].unreachable = False
    assert (await commands.uninstall(dry_run=True))["stages"]
    assert "would refuse" not in commands.warnings
    assert site.sets() == sets
    assert await leftovers(site) >= everything

    site.server.faults["spine-0"].read_only = True
    assert problems(await commands.uninstall()) == [("Switch spine-0", "SetFailed")]
    left = await leftovers(site)
    assert {"f", "spine-0", "railwright-ledger-spine-0"} <= left
    assert not left & {pod["metadata"]["name"] for pod in await site.pods("red")}

    site.server.faults["spine-0"].read_only = False
    assert (await commands.uninstall())["ok"]
    assert await leftovers(site) == set()
    assert {name: twin.config for name, twin in site.twins.items()} == originals
    assert cuts
    assert not any(cuts)
    await site.expect_gate(present=False)
    await site.expect_running_pods("red", 2)
    assert (await commands.uninstall())["steps"] == []
    assert "Keep namespace" not in await commands.uninstall_as_text(keep_base=True)


async def test_with_no_operator_it_spares_a_running_jobs_static_configuration_and_a_fenced_ledger(
    site, commands
):
    documents = clos(rails=1, spines=2)
    await site.build(documents)
    site.start()
    await site.expect("Fabric", "f", "Converged")
    await site.expect_gate()
    await site.submit("red", "job", [0, 3])
    await site.expect_intents("red", {"job": ([0, 3], "Isolated")})
    await site.patch("Fabric", "f", {"suspend": True})
    await site.expect("Fabric", "f", "Converged")
    await site.submit("blue", "held", [1])
    await site.expect_held("blue", {1: True})
    await site.stop()
    await site.patch("Fabric", "f", {"suspend": False})
    await site.patch("Switch", "spine-1", {"state": "Fenced"})
    # As if the operator had found this port's priorities otherwise.
    ledgers, key = (
        Ledgers(SecretStateStore(site.kube, "railwright-system")),
        Key("QUEUE", "Ethernet0|3"),
    )
    await ledgers.keep("leaf-0-0", {key: None}, (await ledgers.load("leaf-0-0"))[1])
    before = site.twins["leaf-0-0"].config

    with pytest.raises(UserError, match=r"would cut red-\d+/job-\w+; give --keep-base"):
        await commands.uninstall(allow_disruption=True)
    result = await commands.uninstall(keep_base=True)
    assert problems(result) == []
    assert {"subject": "Switch spine-1", "reason": "LeftAlone"}.items() <= result["notes"][
        0
    ].items()
    await site.expect_held("blue", {1: False})
    assert everything_passing(site) == pairs(range(6))
    after = site.twins["leaf-0-0"].config
    isolation = {"ACL_RULE", "ACL_TABLE", "ACL_TABLE_TYPE"}
    assert before.keys() - after.keys() == isolation
    tuned = {"WRED_PROFILE", "BUFFER_PROFILE"}
    assert {table for table in after if after[table] != before[table]} == {"SCHEDULER", *tuned}
    assert not any(twin.flaps for twin in site.twins.values())
    assert {f"railwright-ledger-{name}" for name in site.twins} <= await leftovers(site)
    assert "Keep namespace railwright-system:" in await commands.uninstall_as_text(keep_base=False)

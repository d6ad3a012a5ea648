"""The operator and the gate, on 202505 switches that have the last release's route maps."""

from tests import released
from tests.operator.test_rollout import approve, offered


async def test_pods_wait_and_are_told_why_until_the_repair_is_approved(site):
    documents = [d for d in released.documents("ipv4-202505") if d["kind"] != "FabricIntent"]
    await site.build(documents, released.configs("ipv4-202505"))
    site.start()
    await site.expect("Switch", "leaf-0-0", "NeedsRepair")
    await site.expect("Fabric", "f", "SwitchesStalled")
    await site.expect_gate()
    await site.submit("red", "a", [2, 5])
    await site.expect_intents("red", {"a": ([2, 5], "NeedsRepair")})
    await site.expect_held("red", {2: True, 5: True})
    assert {twin.sets for twin in site.twins.values()} == {0}

    await approve(site, await offered(site, "4 switches"))
    await site.expect_held("red", {2: False, 5: False})
    await site.expect("Fabric", "f", "NoDefaultDeny")

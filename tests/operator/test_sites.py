import base64
import json

from railwright.k8s import kinds
from railwright.k8s.store import API_KINDS
from tests.fabrics import rendered, spec_of
from tests.operator.site import condition, eventually
from tests.sites import CAK, DEEP, NEXT_CAK, encrypted, secret

HOME = "railwright-system"


async def test_the_operator_follows_the_secret_and_tells_a_job_of_the_distance(site, caplog):
    def at_home(documents):
        named = {"namespace": HOME, "name": "link-key"}
        spec_of(documents, "f")["longHaul"] = {"macsec": {"secretRef": named}}
        spec_of(documents, "bulk")["spansSites"] = True
        documents[-1]["metadata"] = named
        return documents

    def profiles():
        return [site.twins[name].config["MACSEC_PROFILE"] for name in ("a0", "b0")]

    async def rollout():
        return (await site.get("Fabric", "f"))["status"].get("rollout", {})

    async def waits_for_both():
        return "macsec on 2 switches" in (await rollout()).get("message", "")

    before, after = (at_home(encrypted(cak, hwsku=DEEP)) for cak in (CAK, NEXT_CAK))
    old, new = (rendered(documents)["a0"]["MACSEC_PROFILE"] for documents in (before, after))
    await site.build(before)
    site.start()
    switch = await site.expect("Switch", "a0", "Unsupported")
    assert f"there is no Secret {HOME}/link-key" in condition(switch)["message"]
    assert profiles() == [old, old]

    await site.kube.apply(kinds.SECRET, secret(NEXT_CAK) | {"metadata": after[-1]["metadata"]})
    await eventually(waits_for_both)
    assert profiles() == [old, old]
    await site.patch("Fabric", "f", {"rollout": {"approve": (await rollout())["plan"]}})
    await site.expect("Fabric", "f", "Converged")
    assert profiles() == [new, new]

    await site.expect_gate()
    [container] = (await site.admitted("red"))["spec"]["containers"]
    assert {"name": "NCCL_IB_QPS_PER_CONNECTION", "value": "4"} in container["env"]
    await site.author("red", "wide", [0, 1])
    job = await site.expect("FabricIntent", "wide", "Isolated", "red")
    assert job["status"]["sites"].startswith("it spans a, b, 2 km (campus, lossless")

    kept = [s for s in await site.kube.list(kinds.SECRET, HOME) if "railwright.dev" in s["type"]]
    records = [base64.b64decode(value).decode() for s in kept for value in s["data"].values()]
    objects = [await site.kube.list(kind) for kind in (*API_KINDS.values(), kinds.EVENT)]
    written = json.dumps([records, objects]) + caplog.text
    assert "RW_MACSEC_" in written
    encoded = (profile["primary_cak"] for profile in (*old.values(), *new.values()))
    assert not [key for key in (CAK, NEXT_CAK, *encoded) if key in written]
    await site.kube.delete(kinds.SECRET, "link-key", HOME)

import pytest

from railwright.api.errors import InvalidInput
from railwright.cli.host.render import host_files
from railwright.k8s.store import Store
from railwright.manifests.loading import Loaded
from railwright.operator.sources.workloads import Workloads
from railwright.operator.webhook.admission import Admission
from railwright.topology import profiles
from railwright.topology.inventory import Inventory
from railwright.workloads.templates import PROFILE_ANNOTATION
from tests.fabrics import clos, intent, load, rendered, resource, spec_of

NAMES = ["dense-llm", "image-generation", "inference", "mixture-of-experts", "recommendation", "storage"]  # fmt: skip


def lossless(name, priority, weight=10):
    return {"name": name, "dscp": 8 * priority, "pfcPriority": priority, "lossless": True, "weight": weight}  # fmt: skip


def site(profile, classes=None):
    documents = clos(2, rails=1, spines=0, **({} if classes is None else {"classes": classes}))
    documents = [d for d in documents if d["kind"] not in ("TrafficProfile", "Tenant")]
    tenant = resource("Tenant", "red", {"namespaces": ["red"], "profiles": [profile]})
    return [*documents, tenant, intent("red/job", [0, 1])]


def profile_of(documents):
    return load(documents).claims["f"]["red/job"].profile.spec


def test_each_figure_of_each_built_in_profile_has_its_source():
    assert [profiles.built_in(name).name for name in profiles.files()] == NAMES
    for spec in (profiles.built_in(name).spec for name in NAMES):
        stated = spec.model_dump(by_alias=True, exclude_unset=True).keys()
        sourced = {source.field.partition(".")[0] for source in spec.sources}
        assert sourced == stated - {"class", "description", "sources"}
        assert {source.basis for source in spec.sources} <= {"Published", "Chosen"}


def test_a_built_in_profile_tunes_the_leaves_and_the_hosts_of_a_fabric_with_other_class_names():
    documents = site("dense-llm", [lossless("other", 3), lossless("gpu", 4, weight=80)])
    wred = rendered(documents)["leaf-0-0"]["WRED_PROFILE"]
    assert wred["RW_Q4_400G"]["green_min_threshold"] == "800000"
    assert wred["RW_Q3_400G"]["green_min_threshold"] == str(2**20)
    files = {str(path): text for path, text in host_files(load(documents), "dense-llm")}
    assert "NCCL_IB_TC=130" in files["n0/nccl.conf"]
    assert "NCCL_IB_QPS_PER_CONNECTION=16" in files["n0/nccl.conf"]


def test_storage_takes_its_own_class_or_the_only_one_and_is_never_guessed():
    two = [lossless("gpu", 3, weight=80), lossless("storage", 4)]
    assert profile_of(site("storage", two)).class_name == "storage"
    assert profile_of(site("storage", two[:1])).class_name == "gpu"
    with pytest.raises(InvalidInput, match=r"needs a class storage.*one of gpu, nvme"):
        load(site("storage", [two[0], lossless("nvme", 4)]))
    with pytest.raises(InvalidInput, match=r"Tenant red: spec.profiles\[0\].*add a lossless class"):
        load(site("inference", []))


def test_a_resource_takes_its_place_even_with_an_error():
    own = resource("TrafficProfile", "dense-llm", {"class": "rdma"})
    assert profile_of([*site("dense-llm"), own]).ecn is None
    loaded = Loaded()
    for document in [*site("dense-llm"), own | {"spec": {}}]:
        loaded.add(document)
    job = next(r for ref, r in loaded.resources.items.items() if ref.kind == "FabricIntent")
    resolution = Inventory(loaded.resources).resolve(job)
    assert (resolution.claim.profile, resolution.profile_error.reason) == (None, "ProfileUnusable")


def test_they_need_the_tenants_leave_and_cost_nothing_unless_named():
    documents = site("inference")
    spec_of(documents, "job")["profile"] = "dense-llm"
    with pytest.raises(InvalidInput, match="Tenant red may not use dense-llm"):
        load(documents)
    with pytest.raises(InvalidInput, match="did you mean dense-llm"):
        load(site("dense-lm"))
    documents = site("inference", [])
    spec_of(documents, "red")["profiles"] = []
    assert load(documents).claims["f"]["red/job"].profile is None


async def test_the_webhook_applies_a_listed_one_and_refuses_no_pod_for_an_unlisted_one():
    store = Store(None)
    store.inventory = Inventory(load(site("dense-llm", [lossless("gpu", 4)])).resources)

    async def admitted(profile):
        container = {"name": "main", "resources": {"requests": {"nvidia.com/gpu": "8"}}}
        metadata = {"annotations": {PROFILE_ANNOTATION: profile}}
        pod = {"metadata": metadata, "spec": {"containers": [container]}}
        decision = await Admission(store, Workloads(None), "image").review("f", "red", pod)
        assert not decision.refusal
        return {variable["name"]: variable["value"] for variable in container["env"]}, decision

    settings, decision = await admitted("dense-llm")
    assert settings == {"NCCL_IB_TC": "130", "NCCL_IB_QPS_PER_CONNECTION": "16"}
    assert decision.warnings == []
    settings, decision = await admitted("recommendation")
    assert settings == {"NCCL_IB_TC": "130"}
    assert "this namespace may not use recommendation" in decision.warnings[0]

"""The admission policies, with no operator running, against a tenant who owns its namespace."""

import json
from functools import partial

import pytest

from railwright.api.gate import Gate
from railwright.api.shared_gpus import FRACTION_ANNOTATION
from railwright.k8s import kinds
from railwright.k8s.store import INTENT
from railwright.lab.cluster import ClusterError, SimulatedNodes
from railwright.operator.sources import pods
from railwright.operator.sources.pods import GATE
from railwright.operator.webhook.injection import OWNER_LABEL, add_gate
from tests.fabrics import intent
from tests.operator.chart import ACCOUNT
from tests.operator.site import eventually

HOME = "guarded"
TENANT = ("--as=tenant",)
OPERATOR = (f"--as={ACCOUNT}",)
ENGINEER = ("--as=engineer",)
KUBELET = ("--as=system:node:n0", "--as-group=system:nodes")
LONG_FABRIC = "f" * 62 + ".long"
RELEASED, WAITING = pods.RELEASED_PREFIX + "f", pods.WAITING_PREFIX + "f"


def pod(name, fabrics=("f",), scheduler="none"):
    """With no scheduler it gets no node, so nothing ever looks for its kubelet."""
    spec = {"schedulerName": scheduler, "containers": [{"name": "c", "image": "none"}]}
    body = {"metadata": {"name": name, "namespace": HOME}, "spec": spec}
    if fabrics:
        add_gate(body, [*fabrics], "gate", Gate())
    return kinds.POD.typed(body)


class Cluster:
    def __init__(self, control_plane):
        self.kubectl = partial(control_plane.kubectl, "--namespace", HOME)

    def refusal(self, *args, body=None):
        try:
            self.kubectl(*args, input=json.dumps(body))
        except ClusterError as error:
            return str(error).partition(" failed: ")[2]
        return ""

    def try_patch(self, who, name, patch, subresource=""):
        flags = ["--dry-run=server", f"--subresource={subresource}", f"-p={json.dumps(patch)}"]
        return self.refusal(*who, "patch", "pod", name, *flags)

    def post(self, who, path, body=None):
        path = f"--raw=/api/v1/namespaces/{HOME}/{path}"
        return self.refusal(*who, "create", path, "--filename=-", body=body)

    def release(self, name, fabric):
        uid = self.kubectl("get", "pod", name, "-o=jsonpath={.metadata.uid}")
        self.kubectl(
            *OPERATOR, "patch", "pod", name, "-p", json.dumps(pods.release_patch(uid, fabric))
        )


@pytest.fixture(scope="module")
def cluster(release, control_plane):
    cluster = Cluster(control_plane)
    kubectl = cluster.kubectl
    kubectl("create", "namespace", HOME)
    owners = ("--user=tenant", "--group=system:nodes")  # There is no Node authorizer here.
    kubectl("create", "rolebinding", "owners", "--clusterrole=cluster-admin", *owners)
    engineer = ("--clusterrole=railwright-engineer", "--user=engineer")
    kubectl("create", "clusterrolebinding", "engineer", *engineer)
    kubectl("wait", "--for=create", "serviceaccount/default")
    plain, adopted = pod("plain", ()), pod("adopted", ())
    adopted["metadata"]["finalizers"] = [pods.POD_FINALIZER]
    items = [pod("held"), pod("released"), pod("half", ["f", LONG_FABRIC]), plain, adopted]
    kubectl("create", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    cluster.release("released", "f")
    cluster.release("half", "f")
    # The API server takes up a new policy within a second.
    assert any(cluster.try_patch(TENANT, "held", NO_FINALIZERS) for _ in range(100))
    # Collection begins five seconds on, which the other tests fill.
    control_plane.kubectl("create", "namespace", "doomed")
    control_plane.kubectl("create", "-f-", input=json.dumps(intent("doomed/left", [0])))
    control_plane.kubectl("delete", "namespace", "doomed", "--wait=false")
    yield cluster
    kubectl(
        "patch", *kubectl("get", "pods", "-o=name").split(), '-p={"metadata":{"finalizers":null}}'
    )
    kubectl("delete", "pods", "--all", "--force")
    kubectl("delete", "clusterrolebinding", "engineer")


def annotate(key, value):
    return {"metadata": {"annotations": {key: value}}}


def label(key, value):
    return {"metadata": {"labels": {key: value}}}


def condition(name):
    return {"status": {"conditions": [{"type": name, "status": "True"}]}}


NO_FINALIZERS = {"metadata": {"finalizers": None}}
SUCCEEDED = {"status": {"phase": "Succeeded"}}
ENDED = {"name": GATE, "state": {"terminated": {"exitCode": 0}}}
PASSED = {"status": {"initContainerStatuses": [ENDED]}}
DEBUGGER = {"spec": {"ephemeralContainers": [{"name": "debug", "image": "none"}]}}
MARKS = [
    ("held", annotate(RELEASED, "its-uid"), "annotations"),
    ("released", annotate(RELEASED, None), "annotations"),
    ("held", annotate(WAITING, "for nothing"), "annotations"),
    ("held", annotate(pods.FABRICS_ANNOTATION, ""), "annotations"),
    ("held", {"metadata": {"annotations": None}}, "annotations"),
    ("held", label(pods.GATED_LABEL, None), "labels"),
    ("plain", label(pods.GATED_LABEL, "true"), "labels"),
    ("held", label(OWNER_LABEL, "another"), "labels"),
    ("held", NO_FINALIZERS, "finalizer"),
    ("adopted", NO_FINALIZERS, "finalizer"),
]


@pytest.mark.parametrize(("name", "patch", "subject"), MARKS)
def test_only_release_changes_a_pods_marks(cluster, name, patch, subject):
    for subresource in ("", "status"):
        refusal = cluster.try_patch(TENANT, name, patch, subresource)
        assert f"{subject} " in refusal
        assert "needs the verb release on fabrics.railwright.dev" in refusal
    assert cluster.try_patch(OPERATOR, name, patch) == ""


@pytest.mark.parametrize(
    ("name", "patch", "subresource", "refusal"),
    [
        ("held", {"spec": {"initContainers": [{"name": GATE, "image": "x"}]}}, "", "the image"),
        ("held", DEBUGGER, "ephemeralcontainers", "held at the start gate"),
        ("half", DEBUGGER, "ephemeralcontainers", "held at the start gate"),
        ("released", SUCCEEDED, "status", "pods/status, cluster-wide"),
        ("adopted", SUCCEEDED, "status", "pods/status, cluster-wide"),
        ("released", PASSED, "status", "pods/status, cluster-wide"),
        ("held", condition("PodScheduled"), "status", "pods/status, cluster-wide"),
        ("held", condition("DisruptionTarget"), "status", "pods/status, cluster-wide"),
    ],
)
def test_a_tenant_has_no_way_round_the_gate(cluster, name, patch, subresource, refusal):
    assert refusal in cluster.try_patch(TENANT, name, patch, subresource)


@pytest.mark.parametrize(
    ("who", "name", "patch", "subresource"),
    [
        (TENANT, "held", annotate("team", "a"), ""),
        (TENANT, "held", label("team", "a"), ""),
        (TENANT, "held", {"metadata": {"finalizers": ["example.com/theirs"]}}, ""),
        (TENANT, "held", {"spec": {"containers": [{"name": "c", "image": "x"}]}}, ""),
        (TENANT, "held", condition("example.com/warm"), "status"),
        (TENANT, "released", DEBUGGER, "ephemeralcontainers"),
        (TENANT, "plain", DEBUGGER, "ephemeralcontainers"),
        (TENANT, "plain", SUCCEEDED, "status"),
        (KUBELET, "released", SUCCEEDED, "status"),
    ],
)
def test_other_changes_are_left_alone(cluster, who, name, patch, subresource):
    assert cluster.try_patch(who, name, patch, subresource) == ""


def test_a_kubelet_cannot_release_a_pod(cluster):
    assert "verb release" in cluster.try_patch(KUBELET, "held", annotate(RELEASED, "x"), "status")


def test_a_long_fabric_name_is_shortened_as_the_operator_does(cluster):
    cluster.kubectl("create", "-f-", input=json.dumps(pod("long", [LONG_FABRIC])))
    cluster.release("long", LONG_FABRIC)
    assert cluster.try_patch(TENANT, "long", DEBUGGER, "ephemeralcontainers") == ""


@pytest.mark.parametrize("path", ["pods/held/binding", "bindings"])
def test_a_binding_carries_no_release(cluster, path):
    metadata = {"name": "held", "annotations": {RELEASED: "its-uid"}}
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": "n"}}
    assert "start gate's annotations" in cluster.post(TENANT, f"{path}?dryRun=All", binding)


@pytest.mark.parametrize("key", [pods.GATED_LABEL, OWNER_LABEL])
def test_a_binding_carries_none_of_the_gates_labels(cluster, key):
    """With PodTopologyLabelsAdmission, they overwrite the pod's."""
    metadata = {"name": "held", "labels": {key: "another"}}
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": "n"}}
    assert "start gate's" in cluster.post(TENANT, "pods/held/binding?dryRun=All", binding)


def test_a_resize_carries_no_release(cluster):
    patch = json.dumps({"metadata": {"annotations": None, "labels": None}})
    flags = ("--subresource=resize", "--dry-run=server", "-ojson", f"-p={patch}")
    resized = json.loads(cluster.kubectl(*TENANT, "patch", "pod", "held", *flags))
    assert pods.reduce_pod(resized).held_by == {"f"}


def test_a_scheduler_may_repeat_a_pods_annotations_in_its_binding(cluster):
    """Volcano's does."""
    annotations = pod("held")["metadata"]["annotations"] | {"gpu-fraction": "0.5"}
    metadata = {"name": "held", "annotations": annotations}
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": "n"}}
    scheduler = ("--as=system:kube-scheduler",)
    assert cluster.post(scheduler, "pods/held/binding?dryRun=All", binding) == ""


def test_the_policies_and_the_operator_know_the_same_fractions(cluster):
    for name in ("railwright-gpu-fractions", "railwright-bindings"):
        policy = cluster.kubectl("get", "validatingadmissionpolicy", name, "-o=jsonpath={.spec}")
        assert f"'^({FRACTION_ANNOTATION.pattern})$'" in policy


@pytest.mark.parametrize("key", ["gpu-fraction", "nvidia.com/container.c.gpu-memory.request"])
def test_no_pod_gains_or_loses_a_gpu_fraction(cluster, key):
    sharing = pod(shared := key.rpartition("/")[2], ())
    sharing["metadata"]["annotations"] = {key: "1"}
    cluster.kubectl("create", "-f-", input=json.dumps(sharing))
    for who, subresource in ((TENANT, "status"), (OPERATOR, "")):
        for name, value in (("plain", "1"), (shared, None)):
            refusal = cluster.try_patch(who, name, annotate(key, value), subresource)
            assert "make the pod anew" in refusal
    assert cluster.try_patch(TENANT, shared, annotate(key, "2")) == ""
    metadata = {"name": "plain", "annotations": {key: "1"}}
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": "n"}}
    assert "a GPU fraction's" in cluster.post(TENANT, "pods/plain/binding?dryRun=All", binding)


@pytest.mark.parametrize("way", ["exec", "attach"])
def test_a_tenant_enters_its_own_containers_and_not_the_waiter(cluster, way):
    path = f"pods/held/{way}?stdout=true&container="
    assert "Entering the container" in cluster.post(TENANT, path + GATE)
    assert "does not have a host assigned" in cluster.post(TENANT, path + "c")


def test_only_release_writes_intents(cluster):
    create = ("create", "--filename=-")
    edit = ("patch", "rwintent", "mine", "--type=merge", '-p={"spec":{"members":[{"node":"n1"}]}}')
    forge = (
        "patch",
        "rwintent",
        "mine",
        "--type=merge",
        '-p={"status":{}}',
        "--subresource=status",
    )
    body = intent(f"{HOME}/mine", [0])
    assert "Writing a FabricIntent" in cluster.refusal(*TENANT, *create, body=body)
    assert cluster.refusal(*ENGINEER, *create, body=body) == ""
    for request in (edit, forge, ("delete", "rwintent", "mine")):
        assert "Writing a FabricIntent" in cluster.refusal(*TENANT, *request)
    for request in (edit, ("delete", "rwintent", "mine")):
        assert cluster.refusal(*ENGINEER, *request) == ""


async def test_a_deleted_namespace_loses_its_intents(cluster, kube):
    await eventually(lambda: kube.list(INTENT, "doomed"), [])


def test_the_garbage_collector_deletes_and_orphans_intents_but_cannot_edit_them(cluster):
    """It is impersonated, since the real one looks for new kinds only twice a minute."""
    collector = "--as=system:serviceaccount:kube-system:generic-garbage-collector"
    body = intent(f"{HOME}/owned", [0])
    body["metadata"]["finalizers"] = ["orphan"]
    cluster.kubectl("create", "-f-", input=json.dumps(body))
    patch = (collector, "patch", "rwintent", "owned", "--type=merge", "-p")
    assert "Writing" in cluster.refusal(*patch, '{"spec":{"members":[{"node":"n1"}]}}')
    assert cluster.refusal(*patch, json.dumps(NO_FINALIZERS)) == ""
    assert cluster.refusal(collector, "delete", "rwintent", "owned") == ""


async def test_the_scheduler_and_the_controllers_see_a_gated_pod_through(cluster, kube):
    template = pod("", scheduler="default-scheduler")
    template["spec"]["restartPolicy"] = "Never"
    template = {part: template[part] for part in ("metadata", "spec")}
    job = {"metadata": {"name": "j", "namespace": HOME}, "spec": {"template": template}}

    async def state():
        for found in await kube.list(kinds.POD, HOME, labels="job-name=j"):
            metadata = found["metadata"]
            conditions = {c["type"]: c["status"] for c in found["status"].get("conditions", ())}
            return {
                "scheduled": conditions.get("PodScheduled"),
                "deleted": "deletionTimestamp" in metadata,
                "finalizers": len(metadata["finalizers"]),
            }
        return None

    await kube.create(kinds.JOB, job)
    await eventually(state, {"scheduled": "False", "deleted": False, "finalizers": 2})
    async with SimulatedNodes(kube, ["guarded"]):
        await eventually(state, {"scheduled": "True", "deleted": False, "finalizers": 2})
        await kube.delete(kinds.JOB, "j", HOME)
        await eventually(state, {"scheduled": "True", "deleted": True, "finalizers": 1})

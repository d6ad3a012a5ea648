import pytest

from railwright.k8s.kinds import JOB, NODE, POD
from railwright.k8s.transport import Conflict
from railwright.lab.cluster import SimulatedNodes
from tests.k8s.support import until


def job(namespace, name, pods):
    container = {"name": "main", "image": "train", "resources": {"limits": {"nvidia.com/gpu": 4}}}
    pod = {"restartPolicy": "Never", "containers": [container]}
    return {
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"parallelism": pods, "backoffLimit": 0, "template": {"spec": pod}},
    }


@pytest.fixture
async def nodes(kube, namespace):
    async with SimulatedNodes(kube, [f"{namespace}-0", f"{namespace}-1"], gpus=4) as nodes:
        yield nodes


@pytest.fixture
def phases_become(kube, namespace):
    async def wait(*expected):
        async def reached():
            pods = await kube.list(POD, namespace)
            return sorted(pod["status"]["phase"] for pod in pods) == sorted(expected)

        await until(reached)

    return wait


async def test_pods_run_as_far_as_the_gpus_go_and_leave_with_their_job(
    kube, namespace, nodes, phases_become
):
    await kube.create(JOB, job(namespace, "train", pods=3))
    await phases_become("Running", "Running", "Pending")
    await kube.delete(JOB, "train", namespace)
    await phases_become()


@pytest.mark.parametrize(("phase", "outcome"), [("Succeeded", "Complete"), ("Failed", "Failed")])
async def test_finishing_ends_the_job(kube, namespace, nodes, phases_become, phase, outcome):
    await kube.create(JOB, job(namespace, "train", pods=2))
    await phases_become("Running", "Running")
    await nodes.finish(namespace, "train", phase=phase)

    async def ended():
        status = (await kube.get(JOB, "train", namespace))["status"]
        return outcome in [condition["type"] for condition in status.get("conditions", [])]

    await until(ended)
    await phases_become(phase, phase)


async def test_a_deleted_pod_shows_its_end_to_a_finalizer(kube, namespace, nodes, phases_become):
    pod = job(namespace, "train", pods=1)["spec"]["template"]
    pod["metadata"] = {"name": "held", "namespace": namespace, "finalizers": ["example.com/hold"]}
    await kube.create(POD, pod)
    await phases_become("Running")
    await kube.delete(POD, "held", namespace)
    await phases_become("Failed")
    await kube.patch(POD, "held", {"metadata": {"finalizers": None}}, namespace)
    await phases_become()


async def test_only_its_own_nodes_are_deleted(kube, namespace):
    first, second = f"{namespace}-0", f"{namespace}-1"

    async def present():
        nodes = await kube.list(NODE, labels=f"kubernetes.io/hostname in ({first},{second})")
        return [node["metadata"]["name"] for node in nodes]

    async with SimulatedNodes(kube, [first]):
        with pytest.raises(Conflict, match="already exists"):
            async with SimulatedNodes(kube, [first, second]):
                pass
        assert await present() == [first]
    assert await present() == []

from railwright.api.intent import MOST_MEMBERS
from railwright.workloads.fields import Field
from railwright.workloads.kueue import HOSTNAME_LABEL, assigned_pod_sets
from tests.workloads.manifests import template


def hostnames(*assignments, count=1):
    names = [f"set-{n}" for n in range(len(assignments))]
    pod_sets = [{"name": name, "count": 4, "template": template()} for name in names]
    assigned = [
        {"name": name, "count": count, "topologyAssignment": assignment}
        for name, assignment in zip(names, assignments, strict=True)
    ]
    status = {"admission": {"podSetAssignments": assigned[::-1]}}
    found = assigned_pod_sets(Field({"spec": {"podSets": pod_sets}, "status": status}))
    return [sorted(pod_set.hostnames) for pod_set in found]


def on_hosts(*values):
    return {"levels": [HOSTNAME_LABEL], "slices": [{"valuesPerLevel": [one]} for one in values]}


def test_hostnames_are_universal_or_individual_in_any_number_of_slices():
    affixed = {"individual": {"prefix": "gpu-", "roots": ["1", "", "12"], "suffix": ".dc"}}
    bare = {"individual": {"roots": ["a", "b"]}}
    assert hostnames(on_hosts(affixed, {"universal": "head"}), on_hosts(bare), None) == [
        ["gpu-.dc", "gpu-1.dc", "gpu-12.dc", "head"],
        ["a", "b"],
        [],
    ]


def test_only_the_hostname_level_names_nodes():
    values = [{"universal": "block"}, {"individual": {"roots": ["x", "y"]}}]
    slices = [{"valuesPerLevel": values}]
    racks, hosts = ({"levels": ["b", last], "slices": slices} for last in ("r", HOSTNAME_LABEL))
    assert hostnames(racks, hosts) == [[], ["x", "y"]]


def test_a_pod_set_that_was_admitted_with_no_pods_is_left_out():
    assert hostnames(on_hosts({"universal": "a"}), count=0) == []


def test_more_nodes_than_an_intent_can_list_are_left_to_the_start_gate():
    most = on_hosts({"individual": {"roots": [*map(str, range(MOST_MEMBERS))]}})
    assert [*map(len, hostnames(most, None))] == [MOST_MEMBERS, 0]
    assert hostnames(most, on_hosts({"universal": "one-more"}), most) == [[], [], []]
